import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HNSWLib } from "@langchain/community/vectorstores/hnswlib";
import { OpenAIEmbeddings } from "@langchain/openai";
import { expect, it, onTestFinished } from "vitest";
import { topologyOf } from "../../graphs/topology.ts";
import { exportMemory, lessonRetriever } from "../../src/workspace/lessons.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";

const zhmf = topologyOf("zhmf");

const cinema = CITY.find(({ category }) => category === "Cinema").place;

async function taught(models) {
  const opened = await openScripted(undefined, models);
  await opened.whither.observe({ ...QUERY, place: cinema }, { topology: zhmf });
  await opened.whither.observe({ user: "resident-2", place: cinema, at: "2024-01-23T07:00" }, { topology: zhmf });
  const folder = mkdtempSync(join(tmpdir(), "whither-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return { ...opened, folder };
}

it("exports a folder that HNSWLib.load opens and searches by text", async () => {
  const { whither, server, folder } = await taught({ embeddingModel: "e" });
  expect(await exportMemory(whither, folder)).toEqual({ space: "model:e/32", lessons: 4, others: [] });
  const embeddings = new OpenAIEmbeddings({
    apiKey: "none",
    encodingFormat: "float",
    configuration: { baseURL: server.url },
  });
  const found = await (await HNSWLib.load(folder, embeddings)).similaritySearch("A visit on Tuesday 07:00", 4);
  expect(found[0].pageContent).toMatch(/around 07:00.*Mind the hour/);
  expect(found.map(({ metadata }) => `${metadata.level} ${metadata.user}`).sort()).toEqual([
    "activity undefined",
    "activity undefined",
    "location resident-1",
    "location resident-2",
  ]);
  expect(await exportMemory(whither, folder)).toMatchObject({ lessons: 4 });
});

it("exports one keyless space at a time, and names the others", async () => {
  const { whither, folder } = await taught({ model: undefined });
  await expect(exportMemory(whither, folder, "none")).rejects.toThrow(/Choose one of: situation/);
  expect(await exportMemory(whither, folder)).toMatchObject({ lessons: 2, others: [{ lessons: 2 }] });
  const [lesson] = (await whither.scenes.current()).memory.all();
  const [[document, distance]] = await (await HNSWLib.load(folder, undefined)).similaritySearchVectorWithScore(
    lesson.vector,
    1,
  );
  expect([document.pageContent, distance]).toEqual([lesson.text, expect.closeTo(0, 5)]);
});

it("retrieves by words the shared lessons and one's own, from the past only", async () => {
  const { whither } = await taught({ embeddingModel: "e" });
  const levels = async (options) =>
    (await lessonRetriever(whither, options).invoke("Monday lunch")).map(({ metadata }) => metadata.level).sort();
  expect(await levels({ user: "resident-1" })).toEqual(["activity", "activity", "location"]);
  expect(await levels({ user: "resident-2", asOf: "2024-01-23T07:00" })).toEqual(["activity"]);
});

it("retrieves by time with no model, and says what words would need", async () => {
  const { whither } = await taught({ model: undefined });
  const retriever = lessonRetriever(whither, { user: "resident-1", count: 1 });
  expect((await retriever.invoke("2024-01-29T12:30"))[0].pageContent).toMatch(/around 13:00/);
  await expect(retriever.invoke("lunch")).rejects.toThrow(/embeddingModel/);
});
