// tsx bench/recall.ts [LESSONS]
// Recall against an exact scan, in CPU time, over shared lessons filed under random situations.
import { cosine, LessonIndex } from "../memory/lesson-index.ts";
import { seededRandom } from "../src/collections/random.ts";
import { best } from "../src/collections/sorted.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import type { QueryTime } from "../src/ranker/evidence/query-time.ts";
import { situationKey } from "../src/ranker/lessons.ts";

const [count, queries, recalled, categories] = [Number(process.argv[2] ?? 100_000), 300, 2, 200];
const random = seededRandom(1);

function situation(): number[] {
  const last = { place: { category: `category ${Math.floor(categories * random() ** 3)}` } };
  const now = { timed: true, hour: 24 * random(), weekend: random() < 2 / 7, gapHours: 48 * random() ** 2, last };
  return situationKey(now as QueryTime, "activity").vector;
}

function timed<Result>(work: () => Result): [Result, number] {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return [result, (user + system) / 1000];
}

const index = new LessonIndex();
for (let at = 0; at < count; at++) index.add({ knownAtMs: at, vector: situation() } as Lesson);
const [, buildMs] = timed(() => index.search(situation(), recalled, Infinity));
const vectors = Array.from({ length: queries }, situation);
const [exact, scanMs] = timed(() =>
  vectors.map((vector) => best(index.lessons, recalled, (one) => cosine(vector, one.vector))),
);
const [found, searchMs] = timed(() => vectors.map((vector) => index.search(vector, recalled, Infinity)));
const agreed = found.flatMap((matches, at) => matches.filter(({ lesson }) => exact[at]!.includes(lesson))).length;
console.log(
  `${count} lessons: recall finds ${((100 * agreed) / (queries * recalled)).toFixed(1)}% of what a scan finds, ` +
    `${(scanMs / searchMs).toFixed(1)} times as fast (${(searchMs / queries).toFixed(2)} ms). ` +
    `The first recall builds the graphs in ${(buildMs / 1000).toFixed(1)} s.`,
);
