import { CLOCK_ONLY, isCount, looksLikeTime } from "./cells/times.ts";
import { isMissing, looksLikePoint } from "./cells/values.ts";
import { type Role, rolesOf, simplified } from "./header-names.ts";
import { badFile, quoted } from "./refusals.ts";
import type { Table } from "./table.ts";

/** Which column, counted from 0, has each role. */
export type Columns = Partial<Record<Role, number>>;
/** The header or position of each role that is not left to be found. "" leaves a role out. */
export type Given = Partial<Record<Role, string>>;

export function listHeader(header: string[]): string {
  const named = header.filter((name) => name.trim() !== "");
  return named.slice(0, 30).map(quoted).join(", ") + (named.length > 30 ? ", …" : "");
}

/** The column that a header, or a position from 1, stands for. */
export function columnNamed(header: string[], wanted: string): number | undefined {
  if (wanted === "") return undefined;
  return [
    header.indexOf(wanted),
    header.findIndex((other) => simplified(other) !== "" && simplified(other) === simplified(wanted)),
    /^\d+$/.test(wanted) && Number(wanted) <= header.length ? Number(wanted) - 1 : -1,
  ].find((at) => at >= 0);
}

/** The cells of a column that say something. */
export function valuesIn(sample: string[][], at: number): string[] {
  return sample.map((row) => row[at] ?? "").filter((cell) => !isMissing(cell));
}

export function mostlyIn(sample: string[][], at: number, test: (cell: string) => boolean): boolean {
  const values = valuesIn(sample, at);
  return values.filter(test).length * 2 > values.length;
}

/** The roles of two columns that are joined by "+". */
const PAIRS: Partial<Record<Role, [Role, Role]>> = {
  time: ["date", "time"],
  until: ["untilDate", "until"],
  place: ["place", "cell"],
};

function givenColumns({ name, header }: Table, given: Given): Columns {
  const columns: Columns = {};
  for (const [field, wanted] of Object.entries(given) as [Role, string | undefined][]) {
    if (!wanted) continue;
    const [first, second] = wanted.split("+").map((part) => columnNamed(header, part));
    const pair = PAIRS[field];
    if (pair && first !== undefined && second !== undefined) {
      Object.assign(columns, { [pair[0]]: first, [pair[1]]: second });
    } else columns[field] = columnNamed(header, wanted);
    if (columns[field] === undefined) {
      const cause = `${name} has no column ${quoted(wanted)}. Its columns are ${listHeader(header)}.`;
      throw badFile(cause, `Give --column ${field}= one of those, or its position.`);
    }
  }
  return columns;
}

/** The field of `--column` that speaks for a role. */
const FIELD_OF: Partial<Record<Role, Role>> = {
  date: "time",
  point: "lat",
  untilDate: "until",
  duration: "until",
  address: "name",
};
/** A file is not refused for having two columns that could be one of these. The first is taken. */
const MINOR: Role[] = ["until", "untilDate", "duration", "address", "accuracy"];

/**
 * Gives each role its column, from `--column`, then the header, checked against the first rows. `titles` stand in for
 * the header where some columns must be read as other than they are called.
 */
export function findColumns(table: Table, sample: string[][], given: Given, titles = table.header): Columns {
  const columns = givenColumns(table, given);
  const roles = titles.map((name) => rolesOf(name));
  const mostly = (test: (cell: string) => boolean) => (at: number) => mostlyIn(sample, at, test);

  function choose(role: Role, fits: (at: number) => boolean = () => true): void {
    const field = FIELD_OF[role] ?? role;
    if (columns[role] !== undefined || given[field] === "") return;
    const taken = Object.values(columns);
    const fitting = roles.flatMap((ranks, at) => (ranks.has(role) && !taken.includes(at) && fits(at) ? [at] : []));
    const filled = fitting.filter((at) => valuesIn(sample, at).length > 0);
    const candidates = filled.length > 0 ? filled : fitting;
    const surest = Math.min(...candidates.map((at) => roles[at]!.get(role)!));
    const best = candidates.filter((at) => roles[at]!.get(role) === surest);
    if (best.length > 1 && !MINOR.includes(role)) {
      const names = best.map((at) => `${quoted(table.header[at]!)} (column ${at + 1})`).join(" and ");
      const cause = `${table.name} has more than one column that could be the ${field}: ${names}.`;
      throw badFile(cause, `Choose with --column ${field}=HEADER, or its position.`);
    }
    if (best.length > 0) columns[role] = best[0];
  }

  /** A time may be whole in its column, have its day in another, or be a day alone. */
  function chooseDay(time: Role, date: Role): void {
    const at = columns[time];
    if (at === undefined || mostlyIn(sample, at, (cell) => CLOCK_ONLY.test(cell) || isCount(cell))) choose(date);
    if (at !== undefined || columns[date] === undefined) return;
    columns[time] = columns[date];
    delete columns[date];
  }

  // "location" may hold an id, a name or coordinates. Only its cells tell which.
  const holdsPoints = mostly(looksLikePoint);
  roles.forEach((ranks, at) => {
    if (ranks.has("place") && ranks.has("name") && holdsPoints(at)) roles[at] = new Map([["point", 1]]);
  });
  if (columns.lat !== undefined && columns.lon === undefined && holdsPoints(columns.lat)) {
    columns.point = columns.lat;
    delete columns.lat;
  }
  for (const role of ["user", "place", "offset", "lat", "lon", "name", "address", "trip"] as const) choose(role);
  // An "hour" or a "from" is no match for a date that has its time in it.
  const hasFullDate = roles.some(
    (ranks, at) => ranks.has("date") && mostly((cell) => /[1-9]0?:|:0?[1-9]/.test(cell))(at),
  );
  choose("time", (at) => !hasFullDate || roles[at]!.get("time")! % 10 < 2);
  // In GeoJSON, LibCity and Swarm, "type" is the kind of record.
  choose("category", (at) => !mostlyIn(sample, at, (cell) => /^(Feature|Point|trajectory|checkin)$/.test(cell)));
  if (columns.lat === undefined && columns.lon === undefined) {
    choose("point", (at) => valuesIn(sample, at).some(looksLikePoint));
  }
  chooseDay("time", "date");
  const countsTime = columns.time !== undefined && mostly(isCount)(columns.time);
  const holdsTimes = mostly((cell) => looksLikeTime(cell) || CLOCK_ONLY.test(cell) || (countsTime && isCount(cell)));
  choose("until", (at) => holdsTimes(at) || valuesIn(sample, at).length === 0);
  chooseDay("until", "untilDate");
  if (columns.until === undefined) choose("duration");
  if (columns.date !== undefined && mostly(isCount)(columns.date)) choose("weekday");
  choose("accuracy");
  return columns;
}

/** The header of each role, for the report. */
export function headersOf(header: string[], columns: Columns): Partial<Record<Role, string>> {
  return Object.fromEntries(Object.entries(columns).map(([role, at]) => [role, header[at]!.trim()]));
}
