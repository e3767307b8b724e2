import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { ModelClient } from "../../src/chat/client.ts";
import { DEMO_QUERY, openDemo } from "../../src/workspace/demo.ts";
import { scratchFolder } from "../support/scratch.ts";
import { asking } from "../support/scripted-client.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
/** A protocol buffer from pairs of a field's number and its value. */
const message = (...fields) =>
  Buffer.concat(
    fields.map(([field, value]) => {
      if (typeof value === "number") return Buffer.from([...varint(field << 3), ...varint(value)]);
      return Buffer.from([...varint((field << 3) | 2), ...varint(Buffer.byteLength(value)), ...Buffer.from(value)]);
    }),
  );

/** An ONNX model that looks up a vector for each of three words: anything else, "gym" and "cafe". */
function tinyModel() {
  const table = message(
    [1, 3],
    [1, 2],
    [2, 1],
    [8, "table"],
    [9, Buffer.from(Float32Array.of(0, 0, 3, 0, 0, 4).buffer)],
  );
  const lookUp = message([1, "table"], [1, "input_ids"], [2, "last_hidden_state"], [4, "Gather"]);
  const port = (name, type) => message([1, name], [2, message([1, message([1, type])])]);
  const graph = message(
    [1, lookUp],
    [2, "tiny"],
    [5, table],
    [11, port("input_ids", 7)],
    [12, port("last_hidden_state", 1)],
  );
  return message([1, 8], [7, graph], [8, message([2, 13])]);
}

const FILES = {
  "tokenizer.json": JSON.stringify({
    added_tokens: [],
    normalizer: { type: "Lowercase" },
    pre_tokenizer: { type: "BertPreTokenizer" },
    post_processor: null,
    decoder: null,
    model: {
      type: "WordPiece",
      unk_token: "[UNK]",
      continuing_subword_prefix: "##",
      vocab: { "[UNK]": 0, gym: 1, cafe: 2 },
    },
  }),
  "tokenizer_config.json": "{}",
  "onnx/model.onnx": tinyModel(),
};

function modelFolder(changes = {}) {
  const folder = scratchFolder();
  mkdirSync(join(folder, "onnx"));
  for (const [path, content] of Object.entries({ ...FILES, ...changes })) writeFileSync(join(folder, path), content);
  return folder;
}

/** A hub on loopback, whose every repository holds the tiny model unless `answer` says otherwise. */
async function startHub(answer = (response, file) => response.writeHead(file ? 200 : 404).end(file)) {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    answer(response, FILES[url.split("/resolve/main/")[1]]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const home = scratchFolder();
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${server.address().port}`);
  vi.stubEnv("HF_HOME", home);
  return { asked, downloaded: () => readdirSync(join(home, "whither/acme")) };
}

const embed = (name, text, settings = {}, parts = {}) =>
  new ModelClient({ embeddingModel: `hf:${name}`, ...settings }, parts).embed(text, asking);

test("the ranker works beside it", async () => {
  const whither = await openDemo({ models: { embeddingModel: `hf:${modelFolder()}` } });
  const { places } = await whither.predict(DEMO_QUERY);
  await whither.close();
  expect([places.length, "Worker" in globalThis]).toEqual([10, false]);
  expect(await embed(modelFolder(), "gym")).toMatchObject({ value: [1, 0] });
});

test("a folder's model embeds with no server, key or budget, in every mode", async () => {
  const folder = modelFolder();
  for (const mode of ["online", "offline", "dry-run"]) {
    const cache = { reply: async () => undefined, saveReply: vi.fn() };
    const answer = await embed(folder, "Gym, then a cafe", { mode, budgetTokens: 0 }, { cache });
    expect(answer).toMatchObject({ value: [0.6, 0.8], tokens: 0 });
    expect(cache.saveReply.mock.calls.map(([, , users]) => users)).toEqual(mode === "online" ? [["ann"]] : []);
  }
});

test("a long text is cut, and one with no meaning is a fault", async () => {
  const folder = modelFolder();
  expect((await embed(folder, `${"gym ".repeat(300)}cafe gym`)).value).toEqual([1, 0]);
  expect((await embed(folder, "zzz")).fault).toMatch(/no usable vector/);
});

test("a repository is downloaded when it is first used, and not offline", async () => {
  const { asked, downloaded } = await startHub();
  await expect(embed("acme/tiny", "gym", { mode: "offline" })).rejects.toThrow(/has not been downloaded/);
  expect(asked).toEqual([]);
  expect((await embed("acme/tiny", "gym")).value).toEqual([1, 0]);
  expect(downloaded()).toEqual(["tiny"]);
});

test.each([
  ["is missing", (response) => response.writeHead(404).end(), /has no tokenizer.json/],
  [
    "breaks off",
    (response) => response.writeHead(200, { "content-length": 2e6 }).write("{", () => response.destroy()),
    /could not be downloaded/,
  ],
])("a download that %s leaves nothing behind", async (_, answer, cause) => {
  const { downloaded } = await startHub(answer);
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await expect(embed("acme/other", "gym")).rejects.toThrow(cause);
  expect(downloaded()).toEqual([]);
});

test("a wrong folder is named, and the hub is not asked for it", async () => {
  const { asked } = await startHub();
  await expect(embed("./acme/tiny", "gym")).rejects.toThrow(/There is no folder/);
  await expect(embed(modelFolder({ "onnx/model.onnx": "version 1" }), "gym")).rejects.toThrow(
    /holds no sentence model/,
  );
  expect(asked).toEqual([]);
});
