import { readFileSync, writeFileSync } from "node:fs";
import Papa from "papaparse";
import { generateCity } from "../../src/datasets/generated-city.ts";
import type { Visit } from "../../src/domain/visit.ts";
import type { CaseLine } from "../../src/eval/case-line.ts";

/** The generated city, moved ashore: the importer takes coordinates at sea for swapped ones. */
export const cityOver = (days: number): Visit[] =>
  [...generateCity({ residents: 10, days })]
    .flat()
    .map((visit) => ({ ...visit, lat: visit.lat! + 7 }))
    .sort((a, b) => a.atMs - b.atMs);

/** Too short for `fit` to train on, which keeps tests quick. It still draws lessons. */
export const CITY = cityOver(14);

export function writeVisits(path: string, visits = CITY): string {
  const rows = visits.map(({ user, place, atMs, offsetMin, untilMs, lat, lon, category, name, ...rest }) => {
    const extras = {
      ...(untilMs && { until: new Date(untilMs).toISOString() }),
      ...("note" in rest && { note: rest.note }),
    };
    return { user, place, time: new Date(atMs).toISOString(), offset: offsetMin, lat, lon, category, name, ...extras };
  });
  writeFileSync(path, Papa.unparse(rows));
  return path;
}

/** A log's cases, less their timings. */
export function casesIn(path: string): Omit<CaseLine, "elapsedMs">[] {
  const lines = readFileSync(path, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).flatMap(({ elapsedMs, ...line }) => (line.type === "case" ? line : []));
}

export function caseLine(fields: Partial<CaseLine>): CaseLine {
  return {
    ...{ type: "case", index: 0, user: "u", at: "2024-01-01T00:00:00Z", actual: "p", rank: null, places: [] },
    ...{ labels: { previous: null, actual: "p", places: [] }, revisit: true, activity: "normal", sparse: false },
    ...{ categoryHit: true, errorKm: 0, inPool: true, poolSize: 10, attempts: 1, engine: "local", asked: false },
    ...{ fallbacks: [], mended: [], notices: [], error: null, tokens: 0, elapsedMs: 1, learned: [] },
    ...fields,
  };
}
