import { END, START, StateGraph } from "@langchain/langgraph";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  agentNode,
  defineAgent,
  defineTopology,
  locationSelector,
  mermaidOf,
  openNode,
  outputSchema,
  queryInputSchema,
  rankingOf,
  reflector,
  reportNode,
  stateSchema,
  topologyOf,
} from "whither";
import { formatInstant } from "../../src/domain/time.ts";
import { predictionFrom } from "../../src/workspace/runs.ts";
import { eventsOf, openCity, withoutId } from "../support/city.ts";
import { CITY, QUERY } from "../support/scripted-city.ts";

const whither = await openCity();
const define = (fields) => defineTopology({ name: "mine", ...fields });
const predict = (fields, query = QUERY) => whither.preview(query, { topology: define(fields) });
const idsRun = ({ steps }) => steps.map(({ id, path = [] }) => [...path, id].join("/"));

const gate = define({ steps: ["markov", { id: "deep", topology: "full", when: { confidence: { below: 0.4 } } }] });

test("a gate answers exactly as markov where that is sure, and exactly as full elsewhere", async () => {
  const taken = new Set();
  for (const { user, atMs } of CITY.slice(-30)) {
    const ask = (topology) => whither.preview({ user, at: formatInstant(atMs) }, { topology });
    const quick = await ask("markov");
    const expected = quick.places[0].probability < 0.4 ? await ask("full") : quick;
    const { places, intention, plan } = expected;
    expect(await ask(gate)).toMatchObject({ places, intention, plan });
    taken.add(expected.topology);
  }
  expect(taken.size).toBe(2);
});

test("events name skipped steps and the path of nested ones, and Mermaid draws both", async () => {
  const inner = define({
    name: "inner",
    steps: [{ agent: "popular", when: { historyLength: { below: 1 } } }, "nearest"],
  });
  const topology = define({ steps: [{ id: "a", topology: define({ steps: [{ id: "b", topology: inner }] }) }] });
  expect((await eventsOf(whither.stream(QUERY, { topology }))).slice(1, -1)).toMatchObject([
    { type: "skipped", id: "popular", path: ["a", "b"], reason: "it runs only on historyLength below 1" },
    { type: "agent-start", id: "nearest", path: ["a", "b"] },
    { type: "agent-end", id: "nearest", path: ["a", "b"] },
  ]);
  expect(await mermaidOf(gate)).toMatch(/confidence below 0.4.*subgraph deep.*retry/s);
  const twice = ["x", "y"].map((id) => ({
    id,
    topology: define({ steps: [{ topology: "full" }, { topology: "markov" }] }),
  }));
  expect((await mermaidOf(define({ steps: twice }))).match(/subgraph/g).length).toBeGreaterThanOrEqual(4);
});

test("options reach one step, a nested topology, or a whole run", async () => {
  const planned = async (fields, context) =>
    (await whither.preview(QUERY, { topology: define(fields), context })).plan.length;
  const [one, two] = [1, 2].map((categories) => ({ planner: { categories } }));
  expect([
    await planned({ steps: [{ topology: "full" }], ...two }),
    await planned({ steps: [{ topology: "full", options: one }], ...two }),
    await planned({ extends: "full", steps: { "activity-planner": { options: one } } }, two),
    await planned({ steps: [{ topology: "zhmf" }] }, two),
  ]).toEqual([2, 1, 1, 2]);
});

test.each([["location-selector"], ["activity-planner"]])("a loop back to the %s widens the pool", async (to) => {
  const wide = await openCity();
  const corners = Array.from({ length: 200 }, (_, at) => ({ ...CITY[at], user: "other", place: `corner-${at}` }));
  await wide.store.addVisits([corners]);
  const topology = define({ extends: "full", loop: { from: "reflector", to }, critique: { outsidePool: 0 } });
  const ends = (await eventsOf(wide.stream(QUERY, { topology }))).filter(
    ({ id, decision }) => id === "location-selector" && decision,
  );
  expect(ends.map(({ decision }) => decision.ranking.poolSize)).toEqual([95, 191]);
});

describe("a vote", () => {
  const [a, b, c] = [...new Set(CITY.map(({ place }) => place))];
  const sure = (name, id) =>
    defineAgent({
      name,
      description: "",
      writes: ["ranking"],
      local: () => ({ ranking: rankingOf([{ id, probability: 1, reasons: [] }]) }),
    });
  const agents = [sure("a", a), sure("b", b), sure("c", c)];

  test.each([
    ["selectors in turn", { steps: ["a", "b", "c", "vote"] }, [1 / 3, 1 / 3, 1 / 3]],
    [
      "one before a group",
      { steps: ["a", "reflector", "b", "c", "vote"], parallel: [["b", "c"]] },
      [1 / 3, 1 / 3, 1 / 3],
    ],
    ["weights", { steps: ["a", "b", "c", { agent: "vote", options: { weights: { a: 3, c: 0 } } }] }, [0.75, 0.25, 0]],
    ["samples", { steps: ["a", { agent: "b", samples: 3 }, "vote"] }, [0.25, 0.75, 0]],
    ["a skipped voter", { steps: ["a", { agent: "b", samples: 3, when: () => false }, "vote"] }, [1, 0, 0]],
    [
      "an earlier vote as one voter",
      { steps: ["a", "b", "vote", "c", { id: "again", agent: "vote" }] },
      [0.25, 0.25, 0.5],
    ],
    [
      "each round alike",
      { steps: ["a", "b", "c", "vote"], parallel: [["b", "c"]], loop: { from: "vote", to: "b", rounds: 3 } },
      [1 / 3, 1 / 3, 1 / 3],
    ],
  ])("counts %s", async (_, fields, shares) => {
    const { places } = await predict({ ...fields, agents });
    expect([a, b, c].map((id) => places.find((place) => place.id === id)?.probability ?? 0)).toEqual(
      shares.map((share) => expect.closeTo(share, 9)),
    );
  });

  test("follows a debate, whose members see each other's last answers", async () => {
    const heard = [];
    const debater = (name) =>
      defineAgent({
        ...{ name, description: "", uses: ["ballots"], writes: ["ranking"] },
        local(_, { board }) {
          const other = board.ballots.find(({ voter }) => voter !== name)?.places[0].probability ?? 0;
          heard.push(other);
          return { ranking: rankingOf([{ id: a, probability: other + 0.25, reasons: [] }]) };
        },
      });
    const loop = { from: "con", to: "pro", rounds: 3 };
    await predict({
      steps: ["pro", "con", "vote"],
      parallel: [["pro", "con"]],
      loop,
      agents: ["pro", "con"].map(debater),
    });
    expect(heard).toEqual([0, 0, 0.25, 0.25, 0.5, 0.5]);
  });
});

test("a hand-wired graph is predicted with, paused, varied and learned from like any topology", async () => {
  const wired = (services) =>
    new StateGraph({ state: stateSchema, input: queryInputSchema, output: outputSchema })
      .addSequence([
        ["open", openNode(services)],
        ["pick", agentNode(locationSelector, topologyOf("full"), services)],
        ["check", agentNode(reflector, topologyOf("full"), services)],
        ["report", reportNode("wired", services)],
      ])
      .addEdge(START, "open")
      .addEdge("report", END);
  const { id, next } = (await eventsOf(whither.stream(QUERY, { topology: wired, pauseAfter: "pick" }))).at(-1);
  const prediction = await predictionFrom(whither.runs.resume(id, { topology: wired }));
  expect([next, idsRun(prediction)]).toEqual([["check"], ["pick", "check"]]);
  expect(prediction.places).toEqual((await predict({ steps: ["location-selector"] })).places);
  const varied = await predict({ extends: wired, memory: { lessons: 0 } });
  expect(varied.steps[1].learnsWith).toEqual({ memory: { lessons: 0 } });
});

describe("over random valid topologies", () => {
  const critic = defineAgent({
    ...{ name: "critic", description: "Is never satisfied.", writes: ["critique"] },
    local: () => ({ critique: { verdict: "retry", reason: "", attempts: 1, widePool: true, focus: null, best: null } }),
  });
  const names = [
    "profiler",
    "intention",
    "activity-planner",
    "location-selector",
    "reflector",
    "markov",
    "vote",
    "critic",
  ];
  const maybe = (arbitrary) => fc.oneof(fc.constant(undefined), fc.constant(undefined), arbitrary);
  const signal = fc.constantFrom("confidence", "margin", "historyLength", "newPlaceProbability");
  const step = fc.record({
    what: fc.oneof(
      { arbitrary: fc.record({ agent: fc.constantFrom(...names) }), weight: 5 },
      { arbitrary: fc.record({ topology: fc.constantFrom("full", "nearest", gate) }), weight: 1 },
    ),
    when: maybe(
      fc.tuple(signal, fc.constantFrom("below", "above")).map(([name, side]) => ({ [name]: { [side]: 0.3 } })),
    ),
    samples: maybe(maybe(fc.constant(2))),
  });
  const topologies = fc
    .tuple(
      fc.array(step, { minLength: 2, maxLength: 6 }),
      fc.array(fc.nat(5), { maxLength: 2 }),
      fc.option(fc.tuple(fc.nat(5), fc.nat(5), fc.constantFrom(undefined, 2, 3))),
    )
    .map(([given, groups, loop]) => {
      try {
        return define({
          steps: given.map(({ what, ...rest }, at) => ({ id: `s${at}`, ...what, ...rest })),
          parallel: groups.map((at) => [`s${at}`, `s${at + 1}`]),
          loop: loop && { from: `s${loop[0]}`, to: `s${loop[1]}`, rounds: loop[2] },
          agents: [critic],
        });
      } catch (error) {
        expect(error.code).toBe("invalid-topology");
        return undefined;
      }
    });
  const having = (fits) => topologies.filter((topology) => topology && fits(topology));

  async function expectResumable(topology) {
    const whole = withoutId(await whither.preview(QUERY, { topology }));
    for (const { id: pauseAfter } of topology.steps) {
      let end = (await eventsOf(whither.stream(QUERY, { topology, pauseAfter }))).at(-1);
      while (end.type === "paused")
        end = (await eventsOf(whither.runs.resume(end.id, { topology, pauseAfter }))).at(-1);
      expect(withoutId(end.prediction)).toEqual(whole);
    }
  }

  test.each([
    ["any shape", () => true],
    ["a parallel group", ({ parallel }) => parallel.length > 0],
    ["a loop", ({ loop }) => loop],
    ["both", ({ parallel, loop }) => parallel.length > 0 && loop],
  ])("every run with %s ends, and pausing anywhere and resuming equals an unbroken run", (_, fits) =>
    fc.assert(fc.asyncProperty(having(fits), expectResumable), {
      seed: 1,
      numRuns: Number(process.env.PROPERTY_RUNS ?? 6),
      endOnFailure: true,
    }),
  );

  test("so does a profiler beside the intention agent, and a pause after the last step", async () => {
    const steps = topologyOf("full").steps.map((agent) => ({ id: agent, agent }));
    const topology = define({ extends: "full", steps, parallel: [["profiler", "intention"]] });
    await expectResumable(topology);
    expect((await eventsOf(whither.stream(QUERY, { pauseAfter: "reflector" }))).at(-1).next).toEqual(["report"]);
  });
});
