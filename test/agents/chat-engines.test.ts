import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { formatInstant } from "../../src/domain/time.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";
import { atRandom, informed, scriptedModel } from "../support/scripted-model.ts";

const full = topologyOf("full");
const intentPoi = topologyOf("intent-poi");
const zhmf = topologyOf("zhmf");

const varied = (topology, changes) => defineTopology({ ...topology, ...changes });
const backwards = scriptedModel((labels) => labels.toReversed());
const fullByModel = varied(full, { engine: "llm" });
const enginesOf = ({ steps }) => steps.map(({ engine }) => engine);

async function eventsOf(whither, topology, query = QUERY) {
  const events = [];
  for await (const event of whither.stream(query, { topology })) events.push(event);
  return events;
}

describe("the llm engine", () => {
  it("finishes a batch's first predictions before it begins the last, so that a budget buys whole ones", async () => {
    const queries = CITY.slice(-40).map(({ user, atMs }) => ({ user, at: formatInstant(atMs) }));
    const { whither, server } = await openScripted(undefined, { concurrency: 1 });
    for await (const _ of whither.predictBatch(queries, { topology: zhmf }));
    const firstHalf = server.requests.slice(0, 40).map(({ name }) => name);
    expect(firstHalf.filter((name) => name === "location").length).toBeGreaterThan(10);
  });

  it("drives all five agents, each on its own model, and streams their tokens", async () => {
    const { whither, server } = await openScripted(undefined, {
      engine: "llm",
      agentModels: { "location-selector": "light" },
    });
    const events = await eventsOf(whither, varied(full, { models: { intention: "strong" } }));
    expect(enginesOf(events.at(-1).prediction)).toEqual(Array(5).fill("llm"));
    expect(server.requests.map(({ name, model }) => `${name} ${model}`)).toEqual([
      "profile scripted",
      "intention strong",
      "activity scripted",
      "ranking light",
      "critique scripted",
    ]);
    const tokens = events.filter(({ type, agent }) => type === "token" && agent === "intention");
    expect(JSON.parse(tokens.map(({ text }) => text).join("")).rationale).toBe("An errand.");
  });

  it("bounds the loop of a reflector that is never satisfied", async () => {
    const { whither } = await openScripted(backwards);
    const { steps } = await whither.predict(QUERY, { topology: fullByModel });
    expect(steps.filter(({ agent }) => agent === "location-selector")).toHaveLength(1 + full.critique.retries);
  });

  it.each([intentPoi, zhmf, fullByModel])("returns the model's first choice in $name", async (topology) => {
    const { whither, sent } = await openScripted(
      scriptedModel((labels, { name }) => (name === "critique" ? labels : labels.toReversed())),
    );
    const { places } = await whither.predict(QUERY, { topology });
    const lastCandidate = [...sent("ranking"), ...sent("location")][0].match(/^#\d+ .*/gm).at(-1);
    expect(lastCandidate).toContain(`"${places[0].name}"`);
  });

  it.each([intentPoi, zhmf, fullByModel])(
    "answers a stranger, an open time and new places in $name",
    async (topology) => {
      const { whither } = await openScripted();
      const visited = new Set(CITY.filter(({ user }) => user === QUERY.user).map(({ place }) => place));
      for (const query of [{ ...QUERY, user: "stranger" }, { user: QUERY.user }, { ...QUERY, new: true }]) {
        const { places, steps } = await whither.predict(query, { topology });
        expect(steps.filter(({ fallback }) => fallback)).toEqual([]);
        expect(places).toHaveLength(10);
        if (query.new) expect(places.filter(({ id }) => visited.has(id))).toEqual([]);
      }
    },
  );

  it.each([intentPoi, zhmf])("says that $name ran locally when no model is named", async (topology) => {
    const { whither } = await openScripted(undefined, { model: undefined });
    const prediction = await whither.predict(QUERY, { topology });
    expect(new Set(enginesOf(prediction))).toEqual(new Set(["local"]));
    expect(prediction.notices).toEqual([expect.stringContaining("the local engine answered")]);
  });

  it("takes a topology's own prompts, and refuses a placeholder that does not exist", async () => {
    const { whither, sent } = await openScripted();
    await whither.predict(QUERY, {
      topology: varied(intentPoi, { prompts: { intention: { system: "Guess.", user: "At {{time}}" } } }),
    });
    expect(sent("intention")[0]).toMatch(/^Guess\..*\nAt 2024-01-22, Monday 12:30/);
    expect(() => varied(intentPoi, { prompts: { intention: { user: "{{truth}}" } } })).toThrow(
      /prompts.intention.user/,
    );
  });

  it("names no user in any prompt", async () => {
    const { whither, server } = await openScripted(undefined, { embeddingModel: "e" });
    await whither.predict(QUERY, { topology: fullByModel });
    expect(server.requests.filter(({ text }) => text.includes("resident"))).toEqual([]);
  });
});

describe("intent-poi", () => {
  it.each([
    [null, [true, true, true, true]],
    ["A.1", [false, true, true, true]],
    ["A.2", [true, false, true, true]],
    ["A.3", [true, true, false, true]],
    ["A.4", [false, false, true, false]],
    ["A.5", [false, false, false, false]],
  ])("gives each model what table 4 says under ablation %s", async (ablation, expected) => {
    const { whither, sent } = await openScripted();
    await whither.predict(QUERY, { topology: varied(intentPoi, { ablation }) });
    // Under A.4 nothing reads the intention, so it is not asked for.
    const [[thinking = ""], [acting]] = [sent("intention"), sent("ranking")];
    const parts = [
      thinking.includes("Profile:"),
      thinking.includes("Similar people at"),
      acting.includes("Profile:"),
      acting.includes("An errand."),
    ];
    expect(parts).toEqual(expected);
  });

  it("explains each place, and marks the words as the model's", async () => {
    const { whither } = await openScripted();
    const { places } = await whither.predict(QUERY, { topology: intentPoi });
    expect(places.map(({ reasons }) => reasons[0])).toEqual(Array(10).fill("the model says: It fits."));
  });

  it("writes a profile at each snapshot, not at each visit", async () => {
    const { whither, sent } = await openScripted();
    for (const { atMs } of CITY.filter(({ user }) => user === QUERY.user).slice(16, 40)) {
      await whither.preview({ ...QUERY, at: formatInstant(atMs) }, { topology: intentPoi });
    }
    expect(sent("profile").map((text) => /Visits in all: (\d+)/.exec(text)[1])).toEqual(["16", "32"]);
  });

  describe("peers", () => {
    // Whole degrees of longitude are different geohash cells.
    const users = {
      ann: { cells: [1, 2], vector: [1, 0] },
      bo: { cells: [1, 2], vector: [0, 2] },
      cy: { cells: [2, 3], vector: [4, 3] },
      di: { cells: [1, 3, 4, 5], vector: [12, 5] },
    };
    const visits = Object.entries(users).flatMap(([user, { cells }]) =>
      cells.map((lon, at) => {
        const atMs = Date.UTC(2024, 0, (user === "ann" ? 10 : 1) + at, 12, 30);
        return {
          user,
          place: `${user}-${lon}`,
          atMs,
          offsetMin: 0,
          lat: 1,
          lon,
          category: user,
          name: null,
          trip: null,
        };
      }),
    );
    const script = (request) =>
      request.kind === "embedding"
        ? { vector: users[/"(\w+)"/.exec(request.text)[1]].vector }
        : scriptedModel()(request);

    // Against ann, eq. 4 gives bo 0, cy 4/5 and di 12/13; eq. 6 gives bo 2/2, cy 1/3 and di 1/5.
    it.each([
      [0.5, 15, { cy: 17 / 30, di: 73 / 130 }, 4],
      [0.25, 15, { bo: 3 / 4, cy: 9 / 20 }, 4],
      [1, 15, { di: 12 / 13, cy: 4 / 5 }, 4],
      [0, 15, { bo: 1, cy: 1 / 3 }, 1],
      [0.5, 2, { cy: 17 / 30, bo: 1 / 2 }, 3],
    ])("are chosen by eq. 4-8, with alpha %f and a shortlist of %i", async (alpha, shortlist, expected, profiles) => {
      const { whither, sent } = await openScripted(script, { embeddingModel: "e" }, visits);
      const topology = varied(intentPoi, { peers: { alpha, count: 2 }, profiler: { shortlist } });
      const events = await eventsOf(whither, topology, { user: "ann", at: "2024-01-22T12:30:00Z" });
      const { peers, peerVisits } = events.find(({ type }) => type === "agent-end").decision.profile;
      expect(peers).toEqual(Object.values(expected).map((value) => expect.closeTo(value, 9)));
      expect(peerVisits.map(({ category }) => category)).toEqual(Object.keys(expected).flatMap((user) => [user, user]));
      expect(sent("profile")).toHaveLength(profiles);
    });
  });
});

describe("zhmf", () => {
  const miss = { user: QUERY.user, place: CITY.find(({ category }) => category === "Cinema").place, at: QUERY.at };
  const nextWeek = {
    ...QUERY,
    at: "2024-01-29T12:30",
    recent: [{ place: CITY.findLast(({ user }) => user === QUERY.user).place, at: "2024-01-28T22:00" }],
  };

  it("shows every part of eq. 3, with both reflections on an earlier miss", async () => {
    const { whither, sent } = await openScripted(undefined, { embeddingModel: "e" });
    const { lessons, steps } = await whither.observe(miss, { topology: zhmf });
    expect(lessons.map(({ level }) => level)).toEqual(["activity", "location"]);
    expect(enginesOf({ steps })).toEqual(["llm"]);
    await whither.predict(nextWeek, { topology: zhmf });
    expect(sent("activity")[1]).toMatch(
      /Long-term.*Recent.*After their last.*Similar past trips.*plan said.*Mind the hour/s,
    );
    expect(sent("location")[1]).toMatch(
      /Candidates.*Recent.*this hour.*this area.*Last moves.*they went to.*Mind the hour/s,
    );
  });

  it("recalls nothing that another embedder filed", async () => {
    const { whither } = await openScripted(undefined, { embeddingModel: "e" });
    await whither.observe(miss, { topology: zhmf });
    const lessons = (await whither.scenes.current()).memory.all();
    const recalled = [];
    for (const embeddingModel of ["e", "other", undefined]) {
      const again = await openScripted(undefined, { embeddingModel });
      await again.whither.store.addLessons(lessons);
      recalled.push((await again.whither.predict(nextWeek, { topology: zhmf })).lessons.length);
    }
    expect(recalled).toEqual([2, 0, 0]);
  });

  it.each([
    ["no-reflection", ["activity", "location"]],
    ["no-hierarchy", ["location", "location-lesson"]],
  ])("asks less under %s", async (ablation, prompts) => {
    const { whither, server } = await openScripted();
    await whither.observe(miss, { topology: varied(zhmf, { ablation }) });
    expect(server.requests.map(({ name }) => name)).toEqual(prompts);
  });

  it("keeps the plain lesson when the reflection fails", async () => {
    const { whither } = await openScripted((request) =>
      request.name.endsWith("lesson") ? "" : scriptedModel()(request),
    );
    const { lessons, steps } = await whither.observe(miss, { topology: zhmf });
    expect(lessons[0].text).toMatch(/but it was Cinema\.$/);
    expect(steps[0]).toMatchObject({ engine: "local", fallback: "the reply was empty" });
  });

  it("files a cached reply under the author of a shared lesson", async () => {
    const { whither } = await openScripted(undefined, { embeddingModel: "e" });
    await whither.observe(miss, { topology: zhmf });
    const owners = [];
    whither.store.saveReply = async (_key, _reply, users) => void owners.push(users);
    await whither.predict(
      { ...nextWeek, user: "resident-2" },
      { topology: varied(zhmf, { planner: { similarTrips: 0 } }) },
    );
    expect(owners).toContainEqual(["resident-1", "resident-2"]);
  });
});

describe("hybrid", () => {
  const clockOf = (atMs) =>
    new RegExp(`next visit: ${formatInstant(atMs).slice(0, 10)}, \\w+ ${formatInstant(atMs).slice(11, 16)}`);
  const late = CITY.slice(-200).map((visit) => ({ ...visit, clock: clockOf(visit.atMs) }));
  const truthOf = ({ text }) =>
    JSON.stringify(late.find(({ clock, name }) => clock.test(text) && text.includes(name))?.name);

  it("asks only about close calls, and leaves the rest as local has them", async () => {
    const { whither, server } = await openScripted(backwards);
    const keyless = await openScripted(undefined, { model: undefined });
    const engines = new Set();
    for (const { user, atMs } of CITY.slice(-25)) {
      const query = { user, at: formatInstant(atMs) };
      const [hybrid, local] = [await whither.preview(query), await keyless.whither.preview(query)];
      const { engine } = hybrid.steps.findLast(({ agent }) => agent === "location-selector");
      engines.add(engine);
      if (hybrid.steps.length > 5) continue;
      expect(engine === "hybrid").toBe(local.places[1].probability >= local.places[0].probability / 2);
      if (engine === "local") expect(hybrid.places).toEqual(local.places);
    }
    expect(engines).toEqual(new Set(["hybrid", "local"]));
    expect(new Set(server.requests.map(({ name }) => name))).toEqual(new Set(["second-opinion"]));
  });

  it.each([
    ["a random model none", atRandom(1), (weight) => weight === 0],
    ["an informed model a lot", informed(truthOf), (weight) => weight >= 0.5],
  ])("learns in fit to give %s of the say", async (_, preference, isExpected) => {
    const { whither } = await openScripted(scriptedModel(preference));
    const { blend } = await whither.fit();
    expect(blend.trials).toBeGreaterThan(20);
    expect(blend.weight).toSatisfy(isExpected);
    const topology = varied(full, { hybrid: { unsure: 0 } });
    const { places, steps } = await whither.preview(QUERY, { topology });
    const chosen = places.find(({ id }) => id === steps.find(({ picks }) => picks).picks[0].id);
    expect(chosen.reasons.includes("the model says: 60%")).toBe(blend.weight > 0);
  });
});

it("sends the same prompts, and ranks the same, whatever happens from the query's time on", async () => {
  async function run(visits, query, topology) {
    const { whither, server } = await openScripted(scriptedModel(atRandom(1)), { embeddingModel: "e" }, visits);
    const later = visits.find(({ atMs }) => atMs >= Date.parse(query.at));
    if (later)
      await whither.observe(
        { user: later.user, place: later.place, at: formatInstant(later.atMs) },
        { topology: zhmf },
      );
    // What the observation asked must not come from the cache, or it would be missing here.
    whither.store.reply = async () => undefined;
    server.requests.length = 0;
    const { places } = await whither.preview(query, { topology });
    return { places, prompts: server.requests.map(({ text }) => text).sort() };
  }
  const topologies = fc.constantFrom(intentPoi, zhmf, fullByModel, varied(full, { hybrid: { unsure: 0 } }));
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 30, max: CITY.length - 1 }), topologies, async (index, topology) => {
      const { user, atMs } = CITY[index];
      const query = { user, at: formatInstant(atMs) };
      const past = CITY.filter((visit) => visit.atMs < atMs);
      const changed = CITY.slice(past.length).map((visit, at) => ({
        ...visit,
        place: CITY[at].place,
        category: "Changed",
        name: "Changed",
      }));
      const expected = await run(past, query, topology);
      expect(expected.prompts.length).toBeGreaterThan(0);
      expect(await run(CITY, query, topology)).toEqual(expected);
      expect(await run([...past, ...changed], query, topology)).toEqual(expected);
    }),
    { seed: 1, numRuns: 12 },
  );
});
