import { interrupt, START, StateGraph } from "@langchain/langgraph";
import { describe, expect, it, vi } from "vitest";
import {
  agentNode,
  defineAgent,
  defineTopology,
  locationSelector,
  openNode,
  queryInputSchema,
  reportNode,
  stateSchema,
  topologyOf,
} from "whither";
import { predictionSchema } from "../../src/domain/prediction.ts";
import { DAY_MS } from "../../src/domain/time.ts";
import { forecast } from "../../src/forecast/forecast.ts";
import { LUNCH, rankingIn, startServer } from "./harness.ts";

const GYM = { categories: [{ category: "Gym", probability: 1 }] };

describe("predictions", () => {
  it("answers, and keeps the answer under its id", async () => {
    const { post, get } = await startServer();
    const { status, body } = await post("/v1/predictions", { ...LUNCH, top: 3 });
    expect(status).toBe(200);
    expect(predictionSchema.parse(body).places.map(({ category }) => category)[0]).toBe("Restaurant");
    expect(body.places).toHaveLength(3);
    expect((await get(`/v1/predictions/${body.id}`)).body).toEqual(body);
    expect((await get("/v1/predictions/none")).status).toBe(404);
  });

  it("streams the same events as the library", async () => {
    const { events, whither } = await startServer();
    const comparable = (event) => JSON.parse(JSON.stringify(event, (key, value) => (key === "elapsedMs" ? 0 : value)));
    const streamed = await events("/v1/predictions", LUNCH);
    await whither.store.prune({ keep: 0 });
    const direct = [];
    for await (const event of whither.runs.start(LUNCH, { id: streamed[0].id })) direct.push(event);
    expect(streamed.map(comparable)).toEqual(direct.map(comparable));
    expect(streamed.filter(({ type }) => type === "agent-end")).toHaveLength(5);
  });

  it("refuses a bad question with a status, also when a stream was asked for", async () => {
    const { post, whither } = await startServer();
    const answer = await post("/v1/predictions", { ...LUNCH, pauseAfter: "nobody" }, { accept: "text/event-stream" });
    expect([answer.status, answer.body.error.message]).toEqual([400, expect.stringContaining('"pauseAfter"')]);
    expect((await whither.store.status()).unfinishedRuns).toBe(0);
  });

  it("pauses, and resumes to the same ranking", async () => {
    const { post, get } = await startServer();
    const paused = await post("/v1/predictions", { ...LUNCH, pauseAfter: "intention" });
    expect([paused.status, paused.body.next]).toEqual([202, ["activity-planner"]]);
    expect((await get(`/v1/predictions/${paused.body.id}`)).status).toBe(404);
    const resumed = await post(`/v1/predictions/${paused.body.id}/resume`);
    expect(rankingIn(resumed.body)).toEqual(rankingIn((await post("/v1/predictions", LUNCH)).body));
  });

  it("forks with an edited intention, and leaves the first run as it was", async () => {
    const { post, get, events } = await startServer();
    const { body: first } = await post("/v1/predictions", LUNCH);
    const forked = await events(`/v1/predictions/${first.id}/fork`, { intention: GYM });
    const { prediction } = forked.at(-1);
    expect(forked[1]).toMatchObject({ type: "agent-start", agent: "activity-planner" });
    expect(prediction.id).not.toBe(first.id);
    expect(prediction.places[0].category).toBe("Gym");
    expect((await get(`/v1/predictions/${first.id}`)).body).toEqual(first);

    const { checkpoints } = (await get(`/v1/predictions/${first.id}/checkpoints`)).body;
    expect(checkpoints.map(({ next }) => next[0])).toEqual([
      "__start__",
      "open",
      ...first.steps.map(({ agent }) => agent),
      "report",
      undefined,
    ]);
    for (const { id: checkpoint } of checkpoints) {
      expect(rankingIn((await post(`/v1/predictions/${first.id}/fork`, { checkpoint })).body)).toEqual(
        rankingIn(first),
      );
    }
    expect((await post(`/v1/predictions/${first.id}/fork`, { checkpoint: "none" })).status).toBe(404);
  });

  it("answers a batch in order, and a forecast as the library does", async () => {
    const { post, whither } = await startServer();
    const queries = ["resident-3", "resident-1", "stranger"].map((user) => ({ ...LUNCH, user }));
    const { predictions } = (await post("/v1/predictions/batch", { queries })).body;
    expect(predictions.map(rankingIn)).toEqual(
      await Promise.all(queries.map(async (query) => rankingIn(await whither.preview(query)))),
    );
    const day = { user: "resident-1", from: "2024-01-29T06:00", hours: 18 };
    expect((await post("/v1/forecasts", day)).body).toEqual(await forecast(whither, day));
  });

  it("serves the topologies that it was started with, by name", async () => {
    const direct = defineTopology({ name: "direct", steps: ["intention", "location-selector"] });
    const { post, get } = await startServer({ topologies: [direct] });
    const { topologies } = (await get("/v1/topologies")).body;
    expect(topologies.slice(0, 2).map(({ name, loop }) => [name, loop?.from])).toEqual([
      ["direct", undefined],
      ["full", "reflector"],
    ]);
    const { body } = await post("/v1/predictions", LUNCH);
    expect(body.topology).toBe("direct");
    expect((await post(`/v1/predictions/${body.id}/fork`, { intention: GYM })).body.topology).toBe("direct");
    expect((await post("/v1/predictions", { ...LUNCH, topology: "full" })).body.topology).toBe("full");
  });

  it("draws nested steps, passes an agent's question on, and takes its answer", async () => {
    const ask = defineAgent({
      name: "ask",
      description: "Asks.",
      writes: ["notes"],
      gather: () => null,
      local: () => ({ notes: { hungry: interrupt("Hungry?") } }),
    });
    const steps = ["ask", { id: "deep", topology: "full", when: { historyLength: { above: 0 } } }];
    const { post, get } = await startServer({ topologies: [defineTopology({ name: "asking", agents: [ask], steps })] });
    const [{ nodes, stages }] = (await get("/v1/topologies")).body.topologies;
    expect([stages, nodes[1].topology.loop.from]).toEqual([[["ask"], ["deep"]], "reflector"]);

    const { status, body } = await post("/v1/predictions", LUNCH);
    expect([status, body.interrupts[0].value]).toEqual([202, "Hungry?"]);
    expect((await post(`/v1/predictions/${body.id}/resume`, { answer: false })).status).toBe(200);
    const { transcript } = (await get(`/v1/predictions/${body.id}/transcript`)).body;
    expect(transcript.find(({ decision }) => decision).decision.notes).toEqual({ hungry: false });
    expect(transcript.at(-1).agent).toBe("reflector");
  });

  it("serves a hand-wired graph", async () => {
    const wired = (services) =>
      new StateGraph({ state: stateSchema, input: queryInputSchema })
        .addNode("open", openNode(services))
        .addNode("pick", agentNode(locationSelector, topologyOf("full"), services))
        .addNode("report", reportNode("wired", services))
        .addEdge(START, "open")
        .addEdge("open", "pick")
        .addEdge("pick", "report");
    const { post, get } = await startServer({ topologies: [wired] });
    expect((await get("/v1/topologies")).body.topologies[0]).toMatchObject({ name: "wired", stages: [["pick"]] });
    expect((await post("/v1/predictions", LUNCH)).body.steps.map(({ id }) => id)).toEqual(["pick"]);
    expect((await post("/v1/visits", { ...LUNCH, place: "gym-1" })).body.prediction.topology).toBe("wired");
  });
});

describe("retention", () => {
  const hasThread = async (whither, id) =>
    Boolean(await whither.store.checkpointer.getTuple({ configurable: { thread_id: id } }));

  it("keeps only the newest predictions and their checkpoints", async () => {
    const { post, whither } = await startServer({ keepPredictions: 2 });
    const ids = [];
    for (let count = 0; count < 4; count++) ids.push((await post("/v1/predictions", LUNCH)).body.id);
    await vi.waitFor(async () => expect((await whither.store.status()).predictions).toBe(2), 10_000);
    expect(await Promise.all(ids.map((id) => hasThread(whither, id)))).toEqual([false, false, true, true]);
  });

  it("leaves alone the runs that it did not make, paused ones too", async () => {
    const { post, whither } = await startServer({ keepPredictions: 1, nowMs: () => Date.now() + 30 * DAY_MS });
    const { id } = await whither.predict(LUNCH);
    for await (const _ of whither.runs.start(LUNCH, { id: "paused", pauseAfter: "intention" }));
    await post(`/v1/predictions/${id}/fork`);
    await post("/v1/predictions", LUNCH);
    await vi.waitFor(async () => expect((await whither.store.status()).predictions).toBe(1), 10_000);
    expect([await hasThread(whither, id), await hasThread(whither, "paused")]).toEqual([true, true]);
  });

  it("by default drops a prediction after a week", async () => {
    let aheadMs = 0;
    const { post, get } = await startServer({ nowMs: () => Date.now() + aheadMs });
    const { id } = (await post("/v1/predictions", LUNCH)).body;
    aheadMs = 7.1 * DAY_MS;
    await vi.waitFor(async () => expect((await get(`/v1/predictions/${id}`)).status).toBe(404), 10_000);
  });

  it.each([undefined, "intention"])("leaves nothing of a run whose user is forgotten meanwhile", async (pauseAfter) => {
    const { whither } = await startServer();
    const events = whither.runs.start(LUNCH, { pauseAfter });
    const { id } = (await events.next()).value;
    await whither.store.forget(LUNCH.user);
    for await (const _ of events);
    expect([await whither.store.prediction(id), await hasThread(whither, id)]).toEqual([undefined, false]);
  });
});
