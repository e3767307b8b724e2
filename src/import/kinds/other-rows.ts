import { isMissing, typedNumber } from "../cells/values.ts";
import { readable } from "../checks.ts";
import { columnNamed, mostlyIn, valuesIn } from "../columns.ts";
import { hasRole, simplified } from "../header-names.ts";
import type { KnownFormat } from "../known-formats.ts";
import { cellAt } from "../place-cells.ts";
import { leftOut, mapRows, type Table } from "../table.ts";

// A timeline lists journeys, declined guesses and shops inside a mall among its visits. None of them is a bad row.

const VISIT = /^((place)?visit|stay(point)?|stop(ped)?|place|stationary|checkin)s?$/;
const JOURNEY =
  /^(activity(segment|start)?|trip(leg)?|journey|mov(e|ing|ement)|(timeline)?(path|memory)|travel|transport|transit|track|route|drive|driving|walk(ing)?|cycling)s?$/;
const UNDONE = /^(declined|rejected|deleted|(rider|driver)?cancell?ed|unfulfilled|noshow)$/;
const OF_JOURNEYS = /activity|distance|mode$|transport|path|memory/;
const either = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));

interface Rule {
  header: RegExp;
  /** What the column must hold, as `simplified` spells it, to be of this kind: in some cell, and in most. */
  some?: RegExp;
  most?: RegExp;
  drops: RegExp;
  reason: string;
}

const RULES: Rule[] = [
  {
    header: /(type|kind|segment|record|entry)$/,
    some: VISIT,
    most: either(VISIT, JOURNEY),
    drops: JOURNEY,
    reason: "journeys",
  },
  { header: /is(visit|stay|stop)$/, drops: /^(false|0|no|f|n)$/, reason: "journeys" },
  { header: /status$/, drops: UNDONE, reason: "declined or cancelled" },
];

/** The table without the rows that a column marks as something else, and the columns that do the marking. */
export function withoutOtherRows(table: Table, sample: string[][], known: KnownFormat | undefined) {
  const tests: { at: number; drops(cell: string, row: string[]): boolean; row: string[] }[] = table.header.flatMap(
    (title, at) => {
      const fits = ({ header, some, most }: Rule) =>
        header.test(simplified(title)) &&
        (!some || valuesIn(sample, at).some((cell) => some.test(simplified(cell)))) &&
        (!most || mostlyIn(sample, at, (cell) => most.test(simplified(cell))));
      const rule = RULES.find(fits);
      return rule
        ? [{ at, drops: (cell: string) => rule.drops.test(simplified(cell)), row: leftOut(rule.reason) }]
        : [];
    },
  );
  // With no such mark, a journey has a distance or a way of travel, in a column that is blank wherever there is a place.
  const place = table.header.findIndex((title) => hasRole([title], "place"));
  const isAt = (row: string[]) => !isMissing(cellAt(row, place));
  for (const [at, title] of sample.some(isAt) ? table.header.entries() : []) {
    const isOfJourneys = OF_JOURNEYS.test(simplified(title)) && valuesIn(sample, at).length > 0;
    if (!isOfJourneys || valuesIn(sample.filter(isAt), at).length > 0) continue;
    tests.push({ at, drops: (cell, row) => !isMissing(cell) && !isAt(row), row: leftOut("journeys") });
  }
  if (known?.only) {
    const [header, keeps, others] = known.only;
    const at = columnNamed(table.header, header);
    if (at !== undefined) tests.push({ at, drops: (cell) => !keeps.test(cell), row: leftOut(others) });
  }
  const sift = (row: string[]) =>
    tests.find(({ at, drops }) => row[at] !== undefined && drops(row[at], row))?.row ?? row;
  return { table: tests.length > 0 ? mapRows(table, sift) : table, marks: tests.map(({ at }) => at) };
}

const NESTED = leftOut("visits inside another visit");

/** Google gives a mall level 0 and a shop in it level 1. The shop is left out, unless the mall is not there. */
export async function withoutNested(
  table: Table,
  spanOf: (row: string[]) => [fromMs: number, toMs: number],
): Promise<Table> {
  const at = table.header.findIndex((title) => simplified(title).endsWith("hierarchylevel"));
  if (at < 0) return table;
  const levelOf = (row: string[]) => typedNumber(cellAt(row, at)) || 0;
  const visitsIn = (rows: string[][]) => readable(rows, (row) => ({ level: levelOf(row), span: spanOf(row) }));
  const all: ReturnType<typeof visitsIn> = [];
  for await (const { cells } of table.rows()) all.push(...visitsIn(cells));
  // Sweeping in order of the middles, a visit is inside another if one of a lower level has begun and not yet ended.
  const middle = ({ span }: (typeof all)[number]) => (span[0] + span[1]) / 2;
  const byStart = all.toSorted((a, b) => b.span[0] - a.span[0]);
  const reachMs = new Map<number, number>();
  const nested = new Set<string>();
  for (const visit of all.sort((a, b) => middle(a) - middle(b))) {
    while (byStart.length > 0 && byStart.at(-1)!.span[0] <= middle(visit)) {
      const { level, span } = byStart.pop()!;
      reachMs.set(level, Math.max(span[1], reachMs.get(level) ?? 0));
    }
    if ([...reachMs].some(([level, toMs]) => level < visit.level && toMs > middle(visit)))
      nested.add(JSON.stringify(visit));
  }
  return mapRows(table, (row) => (levelOf(row) > 0 && nested.has(JSON.stringify(visitsIn([row])[0])) ? NESTED : row));
}
