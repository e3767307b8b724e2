// How well `--new` finds first visits, against the nearest and the most popular unvisited places, with no fitting.
// Usage: npm run build && tsx bench/first-visits.ts CASES.csv FILE...
// CASES.csv has the columns user, at, place and revisit.
import { readFileSync } from "node:fs";
import Papa from "papaparse";
import type { TraceEvent } from "../src/domain/trace.ts";
import { packageFile } from "../src/runtime/package-files.ts";

const { Whither }: typeof import("../src/index.ts") = await import(packageFile("dist/src/index.js"));
const [casesFile, ...files] = process.argv.slice(2);
const { data } = Papa.parse<Record<"user" | "at" | "place" | "revisit", string>>(readFileSync(casesFile!, "utf8"), {
  header: true,
});
const cases = data.filter(({ revisit }) => revisit === "0");
const whither = await Whither.open({ workspace: ":memory:" });
await whither.import(files);

const rows = [];
for (const topology of ["full", "nearest", "popular"]) {
  const counts = { acc1: 0, acc10: 0, inPool: 0 };
  let largestPool = 0;
  for (const { user, at, place } of cases) {
    let pool: string[] | undefined;
    const onEvent = (event: TraceEvent) => {
      if (event.type === "agent-end") pool ??= event.decision.candidates ?? undefined;
    };
    const { places } = await whither.preview({ user, at, new: true }, { topology, onEvent });
    counts.acc1 += Number(places[0]?.id === place);
    counts.acc10 += Number(places.some(({ id }) => id === place));
    counts.inPool += Number(pool?.includes(place) ?? 0);
    largestPool = Math.max(largestPool, pool?.length ?? 0);
  }
  const shares = Object.entries(counts).map(([name, count]) => [name, Number((count / cases.length).toFixed(4))]);
  rows.push({ topology, cases: cases.length, ...Object.fromEntries(shares), largestPool });
}
console.table(rows);
await whither.close();
