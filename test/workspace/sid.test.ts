import { afterAll, describe, expect, test } from "vitest";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { formatInstant } from "../../src/domain/time.ts";
import { findSemanticIds, sidOptionsFor, trainingOnDemand, trainSemanticIds } from "../../src/workspace/sid.ts";
import { tuningSetOf, tuningText } from "../../src/workspace/sid-export.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { QUICK, SPLIT_MS, townVisits } from "../sid/town.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const full = topologyOf("full");
const gnprSid = topologyOf("gnpr-sid");

const topology = gnprSid;
const until = formatInstant(SPLIT_MS);
const query = { user: "u1", at: "2024-02-01T17:01" };
const visits = townVisits();
const idsOf = ({ places }) => places.map(({ id }) => id);

async function openTown({ fitted = [], rows = visits, ...options } = {}) {
  const opened = await Whither.open({ workspace: ":memory:", ...options });
  await opened.store.addVisits([rows]);
  await opened.store.saveFitted(fitted);
  return opened;
}

const whither = await openTown();
await trainSemanticIds(whither, { ...QUICK, until });
const fitted = await whither.store.fitted();
const idsAlone = [{ ...fitted[0], data: { ...fitted[0].data, generator: null } }];
const table = Object.fromEntries((await findSemanticIds(whither)).map(({ place, id }) => [place, id]));

describe("the gnpr-sid topology", () => {
  test("answers by the generator, with reasons", async () => {
    const { places, steps, notices } = await whither.predict(query, { topology });
    expect(places).toHaveLength(10);
    expect(places[0].id).toBe("Gym-1");
    expect(places[0].reasons.join("; ")).toMatch(/^\d+ of the last 50 visits; \d+ within 2 hours.*; semantic id <a_/);
    expect(steps).toEqual([{ id: "sid-selector", agent: "sid-selector", engine: "local", fallback: null }]);
    expect(notices).toEqual([]);
  });

  test("serves an unknown user, and a question about new places", async () => {
    expect((await whither.preview({ user: "nobody" }, { topology })).places).toHaveLength(10);
    const visited = visits.filter(({ user }) => user === "u1").map(({ place }) => place);
    const { places } = await whither.preview({ ...query, new: true, top: 100 }, { topology });
    expect(new Set([...idsOf({ places }), ...visited]).size).toBe(places.length + new Set(visited).size);
    expect(places.reduce((sum, { probability }) => sum + probability, 0)).toBeCloseTo(1, 3);
  });

  test("gives the same answer when later visits are gone", async () => {
    const at = "2024-01-27T10:01:00Z";
    const cut = await openTown({ fitted, rows: visits.filter(({ atMs }) => atMs < Date.parse(at)) });
    const [one, other] = await Promise.all([whither, cut].map((town) => town.preview({ ...query, at }, { topology })));
    expect(other.places).toEqual(one.places);
  });

  test("keeps the ids from a time that they have seen, and says so", async () => {
    const early = { ...query, at: "2024-01-10T17:01" };
    const { places, notices } = await whither.preview(early, { topology });
    expect(notices.join()).toMatch(/trained on visits from this time on/);
    const direct = defineTopology({ name: "direct", steps: ["location-selector"] });
    expect(places).toEqual((await (await openTown()).preview(early, { topology: direct })).places);
  });

  test("says what to run before training, unless it is to train by itself", async () => {
    const fresh = await openTown();
    await expect(fresh.preview(query, { topology })).rejects.toThrow('Run "whither sid train"');
    await expect((await openTown({ fitted: idsAlone })).preview(query, { topology })).rejects.toThrow(/without a gen/);
    const lazy = await openTown({ rows: visits.filter(({ user }) => ["u1", "u2", "u3"].includes(user)) });
    lazy.services.scenes = trainingOnDemand(lazy);
    const later = { user: "u1", at: "2024-03-01T17:01" };
    await lazy.preview(later);
    expect(await lazy.store.fitted()).toEqual([]);
    const answers = await Promise.all([1, 2].map(() => lazy.preview(later, { topology })));
    expect((await lazy.store.revision()).fitted).toBe(1);
    for (const { places, notices } of answers) {
      expect([places, notices]).toEqual([(await lazy.preview(later, { topology })).places, []]);
    }
  });
});

test("a training that is interrupted leaves the old table", async () => {
  const progress = (stage) => {
    if (stage === "generator") throw new Error("interrupted");
  };
  await expect(trainSemanticIds(whither, { codebook: 4, idEpochs: 5, progress })).rejects.toThrow("interrupted");
  expect(await whither.store.fitted()).toEqual(fitted);
});

test("forgetting any user drops the ids that were learned from them", async () => {
  const town = await openTown({ fitted });
  await town.store.forget("u19");
  await expect(town.preview(query, { topology })).rejects.toThrow("whither sid train");
});

test("`full` trains and uses ids only when asked to", async () => {
  const withIds = defineTopology({ name: "with-ids", extends: full, sid: { neighbours: true } });
  expect([full, withIds, gnprSid].map((one) => sidOptionsFor(one)?.generator)).toEqual([undefined, false, true]);
  const [plain, aided] = await Promise.all([full, withIds].map((one) => whither.preview(query, { topology: one })));
  expect(aided.places[0].id).toBe(plain.places[0].id);
  expect(aided.places[0].probability).not.toBe(plain.places[0].probability);
  await expect((await openTown()).preview(query, { topology: withIds })).rejects.toThrow("whither sid train");
});

/** The visits that a prompt can be asking for. It names no user, so they are found by the visits that it lists. */
function askedIn(input) {
  const lines = [...input.matchAll(/^(\d\S+) (\S+) (.+)$/gm)].map(([, day, clock, id]) => ({
    atMs: Date.parse(`${day}T${clock}Z`),
    id,
  }));
  const made = (user, { atMs, id }) =>
    visits.some((visit) => visit.user === user && visit.atMs === atMs && (id === "?" || table[visit.place] === id));
  const { atMs } = lines.find(({ id }) => id === "?");
  return visits.filter((visit) => visit.atMs === atMs && lines.every((line) => made(visit.user, line)));
}

describe("the fine-tuned route", async () => {
  const server = await startScriptedServer(() => "");
  afterAll(() => server.close());
  const ask = async (reply, { records = fitted, asked = query, chosen = topology } = {}) => {
    server.script = () => reply;
    const town = await openTown({ fitted: records, models: { model: "tuned", baseUrl: server.url } });
    return town.preview(asked, { topology: chosen });
  };

  test("both exports hold the same examples, from the training visits alone", async () => {
    const textOf = async (format) => [...tuningText((await tuningSetOf(whither)).examples, format)].join("");
    const alpaca = JSON.parse(await textOf("alpaca"));
    const chats = (await textOf("openai")).trimEnd().split("\n");
    expect(chats.map((line) => JSON.parse(line).messages.map(({ content }) => content))).toEqual(
      alpaca.map(({ instruction, input, output }) => [instruction, input, output]),
    );
    expect(alpaca.length).toBeGreaterThanOrEqual(20);
    for (const { input, output } of alpaca) {
      expect(askedIn(input).map(({ place }) => table[place])).toContain(output);
      expect(input).not.toMatch(/2024-01-(2[5-9]|3)/);
    }
  });

  test("a model is asked in the very words that it was tuned on", async () => {
    const { examples } = await tuningSetOf(whither, { history: 5 });
    const { instruction, input } = [...examples].find((example) => /(\n.*){5}\n.*\?$/.test(example.input));
    const [{ user, atMs }] = askedIn(input);
    const at = formatInstant(atMs);
    const chosen = defineTopology({ name: "short", extends: gnprSid, sid: { history: 5 } });
    await ask(table["Bar-7"], { records: [{ ...fitted[0], reachMs: 0 }], asked: { user, at }, chosen });
    expect(server.requests.at(-1).text).toBe(`${instruction}\n${input}`);
  });

  test.each([fitted, idsAlone].map((records) => [records]))("a real id puts its place first", async (records) => {
    const prediction = await ask(table["Bar-7"], { records });
    expect(idsOf(prediction).slice(0, 2)).toEqual(["Bar-7", "Gym-1"]);
    expect(prediction.steps[0]).toMatchObject({ engine: "llm", model: "tuned", fallback: null });
    expect(prediction.steps[0].mended).toBeUndefined();
  });

  test("an invented id goes to the nearest prefix, and is recorded", async () => {
    const [prefix] = /<a_\d+><b_\d+>/.exec(table["Bar-7"]);
    const { places, steps } = await ask(`${prefix}<c_99>`);
    expect(table[places[0].id].startsWith(prefix)).toBe(true);
    expect(steps[0].mended.join()).toContain(`invented id ${prefix}<c_99>`);
  });

  test("a reply with no id falls back to the generator", async () => {
    const { places, steps } = await ask("Somewhere nice.");
    expect(places[0].id).toBe("Gym-1");
    expect(steps[0]).toMatchObject({ engine: "local", fallback: expect.stringMatching(/no id/) });
  });
});

test("ids are found by place and by prefix, and bad look-ups are explained", async () => {
  expect(await findSemanticIds(whither, { place: "Bar-7" })).toMatchObject([{ id: table["Bar-7"], later: false }]);
  const [prefix, code] = /<a_(\d+)>/.exec(table["Bar-7"]);
  const under = await findSemanticIds(whither, { prefix: `a_${code}` });
  expect(under.map(({ id }) => id).sort()).toEqual(
    Object.values(table)
      .filter((id) => id.startsWith(prefix))
      .sort(),
  );
  await expect(findSemanticIds(whither, { place: "Atlantis" })).rejects.toThrow(/No visit has the place/);
  await expect(findSemanticIds(whither, { prefix: "b_2" })).rejects.toThrow(/not the start of an id/);
});
