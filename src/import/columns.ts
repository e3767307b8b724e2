import { isMissing, looksLikePoint } from "./cells/values.ts";
import { type Role, rolesOf, simplified } from "./header-names.ts";
import { FIELDS, type Settings } from "./options.ts";
import { badFile, quoted } from "./refusals.ts";
import type { Table } from "./table.ts";

/** Which column, counted from 0, has each role. */
export type Columns = Partial<Record<Role, number>>;

export function listHeader(header: string[]): string {
  const named = header.filter((name) => name.trim() !== "");
  return named.slice(0, 30).map(quoted).join(", ") + (named.length > 30 ? ", …" : "");
}

function givenColumns({ name, header }: Table, given: Settings["columns"]): Columns {
  const find = (wanted: string) =>
    [
      header.indexOf(wanted),
      header.findIndex((other) => simplified(other) !== "" && simplified(other) === simplified(wanted)),
      /^\d+$/.test(wanted) && Number(wanted) <= header.length ? Number(wanted) - 1 : -1,
    ].find((at) => at >= 0);
  const columns: Columns = {};
  for (const field of FIELDS) {
    const wanted = given[field];
    if (!wanted) continue;
    const [date = "", time] = wanted.split("+");
    if (field === "time" && time && find(date) !== undefined && find(time) !== undefined) {
      Object.assign(columns, { date: find(date), time: find(time) });
    } else columns[field] = find(wanted);
    if (columns[field] === undefined) {
      const cause = `${name} has no column ${quoted(wanted)}. Its columns are ${listHeader(header)}.`;
      throw badFile(cause, `Give --column ${field}= one of those, or its position.`);
    }
  }
  return columns;
}

const CLOCK_ONLY = /^\s*(\d\d?[:.h]\d\d(?!\.\d{4})[^/]{0,16}|\d\d? ?[ap]m|0?[.,]\d+)$/i;

/** Gives each role its column, from `--column`, then the header, checked against the first rows. */
export function findColumns(table: Table, sample: string[][], given: Settings["columns"]): Columns {
  const columns = givenColumns(table, given);
  const roles = table.header.map((name) => rolesOf(name));
  const values = (at: number) => sample.map((row) => row[at] ?? "").filter((cell) => !isMissing(cell));
  const mostly = (at: number, test: (cell: string) => boolean) =>
    values(at).filter(test).length * 2 > values(at).length;

  function choose(role: Role, fits: (at: number) => boolean = () => true): void {
    const field = role === "date" ? "time" : role === "point" ? "lat" : role;
    if (columns[role] !== undefined || given[field] === "") return;
    const taken = Object.values(columns);
    const fitting = roles.flatMap((ranks, at) => (ranks.has(role) && !taken.includes(at) && fits(at) ? [at] : []));
    const filled = fitting.filter((at) => values(at).length > 0);
    const candidates = filled.length > 0 ? filled : fitting;
    const surest = Math.min(...candidates.map((at) => roles[at]!.get(role)!));
    const best = candidates.filter((at) => roles[at]!.get(role) === surest);
    if (best.length > 1) {
      const names = best.map((at) => `${quoted(table.header[at]!)} (column ${at + 1})`).join(" and ");
      const cause = `${table.name} has more than one column that could be the ${field}: ${names}.`;
      throw badFile(cause, `Choose with --column ${field}=HEADER, or its position.`);
    }
    if (best.length === 1) columns[role] = best[0];
  }

  // "location" may hold an id, a name or coordinates. Only its cells tell which.
  const holdsPoints = (at: number) => mostly(at, looksLikePoint);
  roles.forEach((ranks, at) => {
    if (ranks.has("place") && ranks.has("name") && holdsPoints(at)) roles[at] = new Map([["point", 1]]);
  });
  if (columns.lat !== undefined && columns.lon === undefined && holdsPoints(columns.lat)) {
    columns.point = columns.lat;
    delete columns.lat;
  }
  for (const role of ["user", "place", "time", "offset", "lat", "lon", "name", "trip"] as const) choose(role);
  // In GeoJSON, LibCity and Swarm, "type" is the kind of record.
  choose("category", (at) => !mostly(at, (cell) => /^(Feature|Point|trajectory|checkin)$/.test(cell)));
  if (columns.lat === undefined && columns.lon === undefined) choose("point", (at) => values(at).some(looksLikePoint));
  if (columns.time === undefined || mostly(columns.time, (cell) => CLOCK_ONLY.test(cell))) choose("date");
  if (columns.time === undefined && columns.date !== undefined) {
    columns.time = columns.date;
    delete columns.date;
  }
  return columns;
}

/** The header of each role, for the report. */
export function headersOf(header: string[], columns: Columns): Partial<Record<Role, string>> {
  return Object.fromEntries(Object.entries(columns).map(([role, at]) => [role, header[at]!.trim()]));
}
