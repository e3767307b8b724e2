import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { HOUR_MS } from "../../src/domain/time.ts";
import { withRecent } from "../../src/history/with-recent.ts";
import { examplesOf, questionOf, segmentEnds } from "../../src/sid/examples.ts";
import { SidModel } from "../../src/sid/sid-model.ts";
import { trainSid, transferSid } from "../../src/sid/train-sid.ts";
import { QUICK, questionAt, SPLIT_MS, townVisits, viewOf, visitAt } from "./town.ts";

const visits = townVisits();
const all = viewOf(visits);
const training = all.before(SPLIT_MS);
const summary = (places) => places.map(({ place, probability }) => [place.id, probability]);
const sumOf = (places) => places.reduce((sum, { probability }) => sum + probability, 0);

function accuracyOf(fitted, scenes = all) {
  const model = new SidModel(fitted);
  const cases = scenes.visits().last(150);
  const hits = cases.filter((stop) => {
    const view = scenes.before(stop.atMs);
    return model.generate(view, questionAt(view, stop.user, stop), 1)[0].place === stop.place;
  });
  return hits.length / cases.length;
}

const fitted = await trainSid(training, QUICK);

test("it learns habits that only the time reveals, and not once times are taken away", async () => {
  expect(accuracyOf(fitted)).toBeGreaterThan(0.75);
  expect(accuracyOf(await trainSid(training, { ...QUICK, ids: "random", time: false }))).toBeLessThan(0.6);
});

test("its generator carries over to a city with other places", async () => {
  const other = viewOf(visits.map((visit) => ({ ...visit, place: `far-${visit.place}`, lon: 20 })));
  const moved = await transferSid(fitted, other.before(SPLIT_MS));
  expect(moved.data.generator.visit).toEqual(fitted.data.generator.visit);
  expect(accuracyOf(moved, other)).toBeGreaterThan(0.7);
});

test("a beam that holds every id gives distinct real places whose probabilities sum to 1", () => {
  const model = new SidModel(fitted);
  for (const at of [null, { atMs: SPLIT_MS + 8 * HOUR_MS, offsetMin: 0 }]) {
    const places = model.generate(training, questionAt(training, "u1", at), 100);
    expect(new Set(places.map(({ place }) => place))).toEqual(new Set(training.places()));
    expect(sumOf(places)).toBeCloseTo(1, 4);
    const narrow = model.generate(training, questionAt(training, "u1", at), 5);
    expect(narrow.slice(0, 5).map(({ place }) => place)).toEqual(places.slice(0, 5).map(({ place }) => place));
  }
});

test("a reloaded model answers alike, with or without the future in its history", () => {
  const past = viewOf(visits.filter(({ atMs }) => atMs < SPLIT_MS));
  const future = viewOf([...visits, visitAt("u1", "opening", SPLIT_MS + 1)]);
  const model = new SidModel(fitted);
  model.table.asOf(future);
  const answerOf = (source, view) => summary(source.generate(view, questionAt(view, "u1", null), 10));
  const reloaded = new SidModel(JSON.parse(JSON.stringify(fitted)));
  expect(answerOf(reloaded, past)).toEqual(answerOf(model, future.before(SPLIT_MS)));
});

test("it can copy a place that only inline visits know", () => {
  const recent = [1, 25, 49].map((hours) => visitAt("guest", "hotel", SPLIT_MS + hours * HOUR_MS));
  const view = withRecent(training, "guest", recent);
  const at = { atMs: SPLIT_MS + 73 * HOUR_MS, offsetMin: 0 };
  const places = new SidModel(fitted).generate(view, questionAt(view, "guest", at), 100);
  expect(places[0].place.id).toBe("hotel");
  expect(sumOf(places)).toBeCloseTo(1, 4);
});

test("cropping leaves short histories whole, overlaps two segments of medium ones, and tiles long ones", () => {
  const holds = (length, seed) => {
    const ends = segmentEnds(length, 10, seededRandom(seed));
    expect(ends[0]).toBe(length);
    expect(ends).toHaveLength(Math.ceil(length / 10));
    if (length >= 20) expect(ends.slice(1)).toEqual(ends.slice(0, -1).map((end) => end - 10));
    else if (length > 10) expect(ends[1] >= 10 && ends[1] < length).toBe(true);
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 60 }), fc.integer(), holds), { seed: 1 });
});

test("one example in five is a blank, and no question shows its answer", () => {
  const examples = examplesOf(all, { crop: true, blanks: 0.2, window: 10, shifts: 11 }, seededRandom(1));
  const parted = examples.map(questionOf);
  const blanks = parted.filter(({ question }) => question.before < question.stops.length);
  expect(blanks.length / parted.length).toBeCloseTo(0.2, 1);
  for (const { question, answer } of parted) {
    expect(question.stops.includes(answer)).toBe(false);
    expect(question.stops.filter(({ atMs }) => atMs < answer.atMs)).toHaveLength(question.before);
  }
  expect(examplesOf(all, { crop: false, blanks: 0, window: 10, shifts: 11 }, seededRandom(1))).toHaveLength(20);
});
