import { getOrCreate, Tally } from "../collections/tally.ts";
import { DAY_MS } from "../domain/time.ts";
import type { Part, Row } from "./dataset.ts";

/** What one filter removed. */
export interface Dropped {
  what: string;
  count: number;
}

/** Filters lists, and keeps account of what each filter dropped. */
export class Sieve {
  readonly dropped: Dropped[] = [];

  keep<Item>(items: Item[], what: string, passes: (item: Item) => boolean): Item[] {
    const kept = items.filter(passes);
    this.dropped.push({ what, count: items.length - kept.length });
    return kept;
  }
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

export const byUser = (rows: Row[]) => groupBy(rows, ({ user }) => user);

const MIN_VISITS = 10;

/** The papers' filter, in one pass. It counts future visits too, and is kept so that figures compare. */
export function frequentOnly(rows: Row[], sieve: Sieve): Row[] {
  const places = Tally.of(rows, ({ place }) => place);
  const kept = sieve.keep(rows, "visits to places with under 10", ({ place }) => places.count(place) >= MIN_VISITS);
  const users = Tally.of(kept, ({ user }) => user);
  return sieve.keep(kept, "visits by users with under 10", ({ user }) => users.count(user) >= MIN_VISITS);
}

/** The first 80% train, the next tenth validates and the last tenth tests. */
export function splitByTime(rows: Row[]): Row[] {
  const [trainEnd, valEnd] = [(rows.length * 8) / 10, (rows.length * 9) / 10];
  const partAt = (at: number): Part => (at < trainEnd ? "train" : at < valEnd ? "val" : "test");
  return rows.map((row, at) => ({ ...row, part: partAt(at) }));
}

/** `rows` are in time order, so only the rows of one instant need remembering. */
export function distinct(rows: Row[], sieve: Sieve): Row[] {
  let instantMs = Number.NaN;
  let seen = new Set<string>();
  return sieve.keep(rows, "duplicate visits", ({ user, place, atMs }) => {
    if (atMs !== instantMs) [instantMs, seen] = [atMs, new Set()];
    return seen.size < seen.add(JSON.stringify([user, place])).size;
  });
}

/** A user's visits with no gap over 24 hours, or those that share the file's own trip id. */
export function tripsOf(rows: Row[], ownIds: boolean): Row[][] {
  return [...byUser(rows).values()].flatMap((visits) => {
    if (ownIds && visits.every(({ trip }) => trip !== null)) return [...groupBy(visits, ({ trip }) => trip).values()];
    const starts = visits.flatMap(({ atMs }, at) => (at === 0 || atMs - visits[at - 1]!.atMs > DAY_MS ? at : []));
    return starts.map((start, at) => visits.slice(start, starts[at + 1]));
  });
}
