import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, it, onTestFinished, vi } from "vitest";
import { startScriptedServer } from "../support/scripted-server.ts";
import { LUNCH, startServer } from "./harness.ts";

const modelAt = (baseUrl) => ({ models: { model: "scripted", engine: "llm", baseUrl, retries: 0 } });

/** A model server that never answers, and counts the calls that are still connected. */
async function startSilentModel() {
  const calls = { open: 0, made: 0 };
  const server = createServer((_, response) => {
    calls.open++;
    calls.made++;
    response.once("close", () => calls.open--);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { calls, options: modelAt(`http://127.0.0.1:${server.address().port}/v1`) };
}

function startAsking(url, body, accept = "application/json") {
  const leaving = new AbortController();
  const headers = { accept, "content-type": "application/json" };
  const answer = fetch(url, { method: "POST", headers, body: JSON.stringify(body), signal: leaving.signal });
  return { leave: () => leaving.abort(), ended: answer.then((response) => response.text()).catch(() => "cut off") };
}

const until = (check) => vi.waitFor(check, 20_000);

it.each([
  ["/v1/predictions", "application/json", LUNCH],
  ["/v1/predictions", "text/event-stream", LUNCH],
  ["/v1/predictions/batch", "application/json", { queries: [LUNCH, { ...LUNCH, user: "resident-2" }] }],
  ["/v1/forecasts", "application/json", { user: LUNCH.user, from: LUNCH.at }],
  ["/v1/visits", "application/json", { ...LUNCH, place: "gym-1" }],
])("cancels the model calls of a client that leaves %s (%s)", async (path, accept, body) => {
  const { calls, options } = await startSilentModel();
  const { url, log, get } = await startServer({ maxInFlight: 1 }, options);
  const { leave } = startAsking(url + path, body, accept);
  await until(() => expect(calls.open).toBeGreaterThan(0));

  const busy = await get("/v1/users");
  expect([busy.status, busy.headers.get("retry-after"), (await get("/healthz")).status]).toEqual([429, "1", 200]);

  const { made } = calls;
  leave();
  await until(() => expect(calls.open).toBe(0));
  await until(() => expect(log.at(-1)).toMatchObject({ level: "info", route: path, status: 499 }));
  expect((await get("/v1/users")).status).toBe(200);
  expect(calls.made).toBe(made);
});

it("frees the places of pipelined requests when their connection closes", async () => {
  const { calls, options } = await startSilentModel();
  const { url, get } = await startServer({ maxInFlight: 2 }, options);
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  for (const user of ["resident-1", "resident-2"]) {
    const body = JSON.stringify({ ...LUNCH, user });
    const headers = `Host: localhost\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
    socket.write(`POST /v1/predictions HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
  }
  await until(() => expect(calls.open).toBe(2));
  socket.destroy();
  await until(() => expect(calls.open).toBe(0));
  expect((await get("/metrics")).text).toContain("whither_requests_in_flight 1\n");
});

it("reports a model server's refusal as 502, or as the stream's last event", async () => {
  const model = await startScriptedServer(() => ({ status: 401 }));
  onTestFinished(() => model.close());
  const { post, events } = await startServer({}, modelAt(model.url));
  expect((await post("/v1/predictions", LUNCH)).status).toBe(502);
  expect((await events("/v1/predictions", LUNCH)).at(-1)).toMatchObject({
    type: "error",
    error: { code: "model-refused" },
  });
});

it("finishes a request in flight before it stops, and takes no new one", async () => {
  const model = await startScriptedServer(() => "not a usable reply", { delayMs: 20 });
  onTestFinished(() => model.close());
  const { post, get, server } = await startServer({}, modelAt(model.url));
  const answer = post("/v1/predictions", LUNCH);
  await until(() => expect(model.requests).not.toHaveLength(0));
  const closed = server.close(60_000);
  await expect(get("/healthz")).rejects.toThrow();
  expect((await answer).status).toBe(200);
  await closed;
});

it("cuts off what outlasts the grace period", async () => {
  const { calls, options } = await startSilentModel();
  const { url, server } = await startServer({}, options);
  const { ended } = startAsking(`${url}/v1/predictions`, LUNCH);
  await until(() => expect(calls.open).toBe(1));
  await server.close(10);
  expect(await ended).toBe("cut off");
  await until(() => expect(calls.open).toBe(0));
});
