import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { formatInstant, HOUR_MS } from "../../src/domain/time.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { START_MS } from "../support/logs.ts";

const NORTH = { hub: 0, near: 0.01, far: 0.02, abroad: 3 };
const stay = (place, fromHour, toHour) => ({
  ...{ user: "a", place, offsetMin: 0, lat: 51.5 + NORTH[place], lon: -0.1, category: null, name: null, trip: null },
  ...{
    atMs: START_MS + Math.round(fromHour * HOUR_MS),
    untilMs: toHour === null ? null : START_MS + Math.round(toHour * HOUR_MS),
  },
});
const time = (hour) => formatInstant(START_MS + hour * HOUR_MS);

/** Rounds from the hub at all hours. A short stay there is followed by "near", and a long one by "far". */
function rounds(count) {
  const random = seededRandom(3);
  const stays = [];
  let hour = 0;
  const add = (place, hours) => {
    stays.push(stay(place, hour, hour + hours));
    hour += hours + 0.2 + random();
  };
  while (stays.length < 2 * count) {
    const isLong = random() < 0.5;
    add("hub", (isLong ? 1.6 : 0.4) * (0.9 + 0.2 * random()));
    add(isLong ? "far" : "near", 1 + 5 * random());
  }
  return { stays, hour: Math.ceil(hour) };
}

async function opened(stays) {
  const whither = await Whither.open({ workspace: ":memory:" });
  await whither.store.addVisits([stays]);
  return whither;
}

const chance = ({ places }, place) => places.find(({ id }) => id === place).probability;
const afterStay = (whither, hour, hours, query = {}) =>
  whither.preview({ user: "a", recent: [{ place: "hub", at: time(hour), until: time(hour + hours) }], ...query });

test("with no fit, the length of the last stay moves the ranking, and the reasons count it exactly", async () => {
  const { stays, hour } = rounds(30);
  const whither = await opened(stays);
  const [short, long] = [await afterStay(whither, hour, 0.4), await afterStay(whither, hour - 1.2, 1.6)];
  expect(chance(long, "far")).toBeGreaterThan(chance(short, "far") + 0.1);
  const far = stays.filter(({ place }) => place === "far").length;
  expect(long.places[0].reasons).toContain(`${far} of ${far} moves from hub after a stay of about 1.6 h`);
  expect(long.places.find(({ id }) => id === "hub").reasons).toContain(
    "0 of 60 moves led straight back to the place just left",
  );
});

test("a place is ruled out while it is too far to have reached since leaving", async () => {
  const stays = Array.from({ length: 20 }, (_, at) =>
    stay(["hub", "abroad", "hub", "near"][at % 4], at * 12, at * 12 + 7),
  );
  const whither = await opened(stays);
  const ask = (hours) => afterStay(whither, 240, hours, { at: time(252) });
  expect(chance(await ask(11.9), "abroad")).toBeLessThan(0.1 * chance(await ask(7), "abroad"));
});

test("a fit on one person's stays learns what their lengths mean, with the time given and without", async () => {
  const { stays, hour } = rounds(150);
  const whither = await opened(stays);
  const asked = (query) => afterStay(whither, hour, 1.6, query);
  const queries = [{}, { at: time(hour + 2.2) }];
  const before = await Promise.all(queries.map(asked));
  const { stays: learned } = await whither.fit();
  expect(learned).toMatchObject({ kept: true, moves: 299 });
  for (const [at, query] of queries.entries()) {
    expect(chance(await asked(query), "far")).toBeGreaterThan(Math.max(0.9, chance(before[at], "far")));
  }
});

test("an end is known from its instant on, and never before", async () => {
  const { stays, hour } = rounds(10);
  const answer = async (endHour, query) => {
    const { id: _, ...prediction } = await (await opened([...stays, stay("hub", hour, endHour)])).preview({
      user: "a",
      ...query,
    });
    return prediction;
  };
  for (const query of [{ at: time(hour + 1) }, { asOf: time(hour + 1) }]) {
    const staying = await answer(null, query);
    const laterEnds = fc.integer({ min: 1, max: 10 * HOUR_MS }).map((ms) => hour + 1 + ms / HOUR_MS);
    const unseen = fc.asyncProperty(laterEnds, async (end) => void expect(await answer(end, query)).toEqual(staying));
    await fc.assert(unseen, { seed: 18, numRuns: 4, examples: [[hour + 1 + 1 / HOUR_MS]] });
    expect((await answer(hour + 1, query)).places).not.toEqual(staying.places);
  }
});
