import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { RunnableLambda } from "@langchain/core/runnables";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { flushTraces } from "../../src/tracing/destination.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";

afterEach(() => vi.unstubAllEnvs());

/** A loopback server that takes both kinds of trace, with the variables that lead to it. */
async function startCollector() {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push(`${request.url} ${JSON.stringify(request.headers)} ${await buffer(request)}`);
    response.end(request.url.includes("traces") ? "" : "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    LANGSMITH_ENDPOINT: url,
    LANGSMITH_API_KEY: "their-key",
    LANGSMITH_PROJECT: "their-project",
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=their-key",
    OTEL_SERVICE_NAME: "their-project",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return { env, text: () => received.join("\n") };
}

async function openCity(options) {
  const whither = await Whither.open({ workspace: ":memory:", ...options });
  await whither.store.addVisits([CITY]);
  return whither;
}

describe.each([
  ["langsmith", "/runs/"],
  ["otlp", "/v1/traces"],
])("%s", (tracing, path) => {
  test("gets the steps and prompts of our runs, and no other run", async () => {
    const collector = await startCollector();
    const { whither } = await openScripted();
    await whither.predict({ ...QUERY, user: "resident-2" });
    vi.stubEnv("WHITHER_TRACING", tracing);
    await whither.predict(QUERY, { topology: "zhmf" });
    await RunnableLambda.from(String).invoke("the caller's own run");
    await flushTraces();
    for (const part of [path, "their-key", "their-project", "location-selector", "likeliest first"]) {
      expect(collector.text()).toContain(part);
    }
    expect(collector.text()).not.toMatch(/resident-2|own run/);
  });

  test("is a library option, for one workspace alone", async () => {
    const collector = await startCollector();
    const [traced, other] = await Promise.all([openCity({ tracing }), openCity({})]);
    await traced.predict(QUERY);
    await other.predict({ ...QUERY, user: "resident-2" });
    await Promise.all([traced.close(), other.close()]);
    expect(collector.text()).toContain("resident-1");
    expect(collector.text()).not.toContain("resident-2");
  });

  test("is a flag of the command", async () => {
    const { env, text } = await startCollector();
    const workspace = scratchFolder();
    await (await openCity({ workspace })).close();
    const args = [CLI, "predict", "--workspace", workspace, "--user", QUERY.user];
    await promisify(execFile)(process.execPath, args, { env });
    expect(text()).toBe("");
    await promisify(execFile)(process.execPath, [...args, "--tracing", tracing], { env });
    for (const part of [path, "location-selector", "reasons"]) expect(text()).toContain(part);
  });
});

test.each([
  ["jaeger", /WHITHER_TRACING is not valid/],
  ["langsmith", /Set LANGSMITH_API_KEY/],
])("WHITHER_TRACING=%s alone is refused", async (tracing, remedy) => {
  vi.stubEnv("WHITHER_TRACING", tracing);
  for (const name of ["API_KEY", "ENDPOINT"])
    for (const prefix of ["LANGSMITH", "LANGCHAIN"]) vi.stubEnv(`${prefix}_${name}`, "");
  await expect((await openScripted()).whither.predict(QUERY)).rejects.toThrow(remedy);
  await flushTraces();
});
