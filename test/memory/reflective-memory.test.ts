import { expect, test } from "vitest";
import { SEGMENT_SIZE } from "../../memory/lesson-index.ts";
import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import { gaussian, seededRandom } from "../../src/collections/random.ts";

const random = seededRandom(1);
function direction() {
  const values = Array.from({ length: 12 }, () => gaussian(random));
  return values.map((value) => value / Math.hypot(...values));
}
const lesson = (at, more = {}) => ({
  ...{ id: `l${at}`, level: "activity", user: "a", atMs: at, knownAtMs: at, embedder: "test", vector: direction() },
  ...{ predicted: "Cafe", actual: "Gym", surprise: 1, text: `lesson ${at}`, ...more },
});
function memoryOf(lessons) {
  const memory = new ReflectiveMemory();
  memory.add(lessons);
  return memory;
}
const ask = (vector, more = {}) => ({ level: "activity", embedder: "test", vector, count: 3, ...more });
const lessons = Array.from({ length: 3 * SEGMENT_SIZE + 40 }, (_, at) => lesson(at));

test("HNSW nearly always finds the lesson that a scan finds", () => {
  const recall = memoryOf(lessons).recallFor("b", Infinity);
  const agreements = Array.from({ length: 100 }, direction).filter((vector) => {
    const cosine = (other) => other.vector.reduce((sum, value, at) => sum + value * vector[at], 0);
    return recall(ask(vector))[0].text === lessons.reduce((a, b) => (cosine(b) > cosine(a) ? b : a)).text;
  });
  expect(agreements.length).toBeGreaterThanOrEqual(95);
});

test("later lessons, and the order in which lessons arrive, change no recall", () => {
  const whole = memoryOf(lessons.slice(100));
  whole.recallFor("a", Infinity)(ask(direction()));
  whole.add(lessons.slice(0, 100).reverse());
  for (const cutoffMs of [5, SEGMENT_SIZE, SEGMENT_SIZE + 1, 2 * SEGMENT_SIZE + 300]) {
    const ended = memoryOf(lessons.slice(0, cutoffMs));
    for (const vector of Array.from({ length: 30 }, direction)) {
      expect(whole.recallFor("a", cutoffMs)(ask(vector))).toEqual(ended.recallFor("a", Infinity)(ask(vector)));
    }
  }
});

test("activity lessons are shared without their user; location lessons and other embedders stay apart", () => {
  const [shared, own] = [lesson(1, { user: "owner" }), lesson(2, { user: "owner", level: "location" })];
  const memory = memoryOf([shared, own]);
  const other = memory.recallFor("other", Infinity);
  expect(other(ask(shared.vector))).toHaveLength(1);
  expect(JSON.stringify(other(ask(shared.vector)))).not.toContain("owner");
  expect(other(ask(shared.vector, { embedder: "another" }))).toEqual([]);
  expect(other(ask(own.vector, { level: "location" }))).toEqual([]);
  expect(memory.recallFor("owner", Infinity)(ask(own.vector, { level: "location" }))).toHaveLength(1);
});
