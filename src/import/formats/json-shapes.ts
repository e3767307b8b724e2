import { hasRole } from "../header-names.ts";
import type { Settings } from "../options.ts";
import { LIMITS, NotVisits } from "../refusals.ts";
import type { Table } from "../table.ts";
import { gridTable } from "./grid.ts";
import { cellOf, isObject, type Json, recordsTable, tooDeep } from "./records.ts";

const isList = (value: unknown): value is Json[] => Array.isArray(value) && isObject(value[0]);
const only = (record: Json, keep: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => keep(key)));

/** Among an account's lists of everything, those that hold its visits, or else its track. */
const LIST_NAMES = [/^(visits|check_?ins|stays|stay_?points|stops)$/i, /^(points|locations|positions)$/i];

/** Finds the visits in a JSON document of a person's own making, in the shapes that programs write. */
export function tableIn(name: string, document: unknown, given: Settings["columns"]): Table | undefined {
  const isTime = (key: string) => key === given.time || (key !== "data" && hasRole([key], "time", "date"));
  const isTimed = (value: unknown) => isObject(value) && Object.keys(value).some(isTime);
  const holdsVisits = (value: unknown) => isList(value) && isTimed(value[0]);
  const records = (list: unknown[]) => recordsTable(name, "JSON", list);
  const grid = (rows: unknown[]) =>
    gridTable(
      name,
      "JSON",
      rows.map((row) => [row].flat().map(cellOf)),
      given,
    );

  function several(keys: string[]): NotVisits {
    const reason = `has more than one list that could be the visits: ${keys.slice(0, 5).join(", ")}`;
    return new NotVisits(name, reason, "Save one list of records, each with its user.", false);
  }

  /** People or places, each with a list of visits. Its "id" or "name" is whichever of the two the visits lack. */
  function visitsOf({ id, name: called, ...group }: Json, key: string): Json[] {
    const shared = only(group, (other) => other !== key && !isTime(other));
    return (isList(group[key]) ? group[key] : []).map((visit) => {
      const all = { ...shared, ...visit };
      const lacking = (["user", "place"] as const).find((field) => !hasRole(Object.keys(all), field));
      return lacking && (id ?? called) !== undefined ? { [lacking]: id ?? called, ...all } : all;
    });
  }

  function inArray(items: unknown[]): Table | undefined {
    if (Array.isArray(items[0])) return isList(items[0]) ? records(items.flat()) : grid(items);
    const objects = items.filter(isObject);
    if (!objects[0]) return undefined;
    if (isTimed(objects[0]) && hasRole(Object.keys(objects[0]), "place", "lat", "point")) return records(items);
    const key = objects.flatMap((item) => Object.keys(item).filter((own) => holdsVisits(item[own])))[0];
    return records(key === undefined ? items : objects.flatMap((group) => visitsOf(group, key)));
  }

  function inObject(value: Json, depth: number): Table | undefined {
    const entries = Object.entries(value);
    // The layouts of pandas: "split", "columns" and "index". The last is also how document stores export.
    if (Array.isArray(value.columns) && Array.isArray(value.data)) return grid([value.columns, ...value.data]);
    if (isTimed(value) && entries.every(([, inner]) => typeof inner === "object" && inner && !isList(inner))) {
      const index = Object.keys(entries[0]![1] as Json);
      return records(
        index.map((at) => Object.fromEntries(entries.map(([key, column]) => [key, (column as Json)[at]]))),
      );
    }
    const wraps = (inner: unknown) => Object.values(inner as Json).some(holdsVisits);
    if (entries.length > 0 && entries.every(([, inner]) => isTimed(inner) && !wraps(inner)))
      return records(Object.values(value));

    const timedLists = entries.filter(([, inner]) => holdsVisits(inner));
    const named = LIST_NAMES.map((pattern) => timedLists.filter(([key]) => pattern.test(key)));
    const lists = named.find(({ length }) => length > 0) ?? timedLists;
    if (lists.length > 1) throw several(lists.map(([key]) => key));
    // A user named beside the list is the user of all its visits.
    const owner = only(value, (key) => hasRole([key], "user") && !Array.isArray(value[key]));
    if (lists[0]) return inArray((lists[0][1] as Json[]).map((visit) => ({ ...owner, ...visit })));
    if (isTimed(value) && hasRole(Object.keys(value), "place", "lat", "point", "name") && !("features" in value))
      return records([value]);

    const found = entries.flatMap(([key, inner]) =>
      [inValue(inner, depth + 1) ?? []].flat().map((table) => ({ key, table })),
    );
    const timed = found.filter(({ table }) => table.header.some(isTime));
    if (timed.length > 1) throw several(timed.map(({ key }) => key));
    return (timed[0] ?? found[0])?.table;
  }

  function inValue(value: unknown, depth: number): Table | undefined {
    if (depth > LIMITS.nesting) throw tooDeep(name);
    return Array.isArray(value) ? inArray(value) : isObject(value) ? inObject(value, depth) : undefined;
  }

  return inValue(document, 1);
}
