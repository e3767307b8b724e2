import { Numbering } from "../../collections/numbering.ts";
import { hashOf } from "../../collections/strings.ts";
import { treeOf } from "../../domain/point-tree.ts";
import { UNCATEGORISED } from "../../domain/view.ts";
import type { PlaceEntry } from "../../domain/visit.ts";
import { cellOf } from "../stops.ts";
import { type Columns, grouped } from "./columns.ts";
import { FIELD, type GroupsLayout, type Layout, type NamesLayout, RECORD_WORDS, writeTimes } from "./layout.ts";
import { Words } from "./words.ts";

export interface Index {
  layout: Layout;
  words: Words;
}

/** An index that has just been made. Its words are the parts, one after another. */
export interface BuiltIndex {
  layout: Layout;
  parts: Int32Array[];
}

class Writer {
  readonly parts: Int32Array[] = [];
  words = 0;

  /** Returns the part's address. */
  put(part: Int32Array): number {
    this.parts.push(part);
    this.words += part.length;
    return this.words - part.length;
  }

  putBytes(bytes: Uint8Array): number {
    const part = new Int32Array(Math.ceil(bytes.length / 4));
    new Uint8Array(part.buffer).set(bytes);
    return this.put(part);
  }

  putGroups({ starts, rows }: { starts: Int32Array; rows: Int32Array | null }): GroupsLayout {
    return { count: starts.length - 1, starts: this.put(starts), rows: rows && this.put(rows) };
  }

  putList(rows: Int32Array): GroupsLayout {
    return this.putGroups({ starts: Int32Array.of(0, rows.length), rows });
  }

  putNames(entries: [string, ...unknown[]][]): NamesLayout {
    const texts = entries.map((entry) => JSON.stringify(entry));
    const [offsets, buckets] = [new Int32Array(entries.length + 1), new Int32Array(2 * entries.length + 1)];
    for (const [at, [name]] of entries.entries()) {
      offsets[at + 1] = offsets[at]! + Buffer.byteLength(texts[at]!);
      let bucket = hashOf(name) % buckets.length;
      while (buckets[bucket] !== 0) bucket = (bucket + 1) % buckets.length;
      buckets[bucket] = at + 1;
    }
    const bytes = Buffer.alloc(offsets.at(-1)!);
    for (const [at, text] of texts.entries()) bytes.write(text, offsets[at]!);
    return {
      count: entries.length,
      texts: this.putBytes(bytes),
      offsets: this.put(offsets),
      buckets: this.put(buckets),
      bucketCount: buckets.length,
    };
  }
}

/** The ranks at which each of some numbers first appears, in order. */
function firstRanks(column: Int32Array, count: number, order: Int32Array): Int32Array {
  const [seen, ranks] = [new Uint8Array(count), [] as number[]];
  for (let rank = 0; rank < order.length; rank++) {
    const number = column[order[rank]!]!;
    if (seen[number] === 0) ranks.push(rank);
    seen[number] = 1;
  }
  return Int32Array.from(ranks);
}

function inverse(numbers: ArrayLike<number>, count: number): Int32Array {
  const positions = new Int32Array(count);
  for (let at = 0; at < numbers.length; at++) positions[numbers[at]!] = at;
  return positions;
}

/** Indexes the rows that `order` lists in time order. `describe` completes what a place's first visit says. */
export function buildIndex(
  columns: Columns,
  order: Int32Array,
  describe: (first: PlaceEntry) => PlaceEntry,
): BuiltIndex {
  const rows = order.length;
  const placeRanks = firstRanks(columns.place, columns.firsts.length, order);
  const placeOrder = placeRanks.map((rank) => columns.place[order[rank]!]!);
  const placeNumbers = inverse(placeOrder, columns.firsts.length);
  const entries = Array.from(placeOrder, (place) => describe(columns.firsts[place]!));
  const cells = new Numbering();
  const cellOfPlace = Int32Array.from(entries, (entry) => cells.of(cellOf(entry)));
  const categories = new Numbering();
  const categoryOfPlace = Int32Array.from(entries, ({ category }) => categories.of(category ?? UNCATEGORISED));

  const userRanks = firstRanks(columns.user, columns.users.all.length, order);
  const homeOf = (rank: number) => cells.all[cellOfPlace[placeNumbers[columns.place[order[rank]!]!]!]!]!;
  const userOrder = Array.from(userRanks, (rank) => ({ user: columns.user[order[rank]!]!, home: homeOf(rank) }))
    .sort((one, other) => Number(one.home > other.home) - Number(one.home < other.home))
    .map(({ user }) => user);
  const userNumbers = inverse(userOrder, columns.users.all.length);
  const userStarts = new Int32Array(userOrder.length + 1);
  for (let rank = 0; rank < rows; rank++) userStarts[userNumbers[columns.user[order[rank]!]!]! + 1]!++;
  for (let user = 0; user < userOrder.length; user++) userStarts[user + 1]! += userStarts[user]!;

  const records = new Int32Array(RECORD_WORDS * rows);
  const [everyone, places, origins] = [new Int32Array(rows), new Int32Array(rows), new Int32Array(rows)];
  const [nextRow, lastPlace] = [userStarts.slice(), new Int32Array(userOrder.length).fill(-1)];
  let latestEndMs = -Infinity;
  for (let rank = 0; rank < rows; rank++) {
    const from = order[rank]!;
    const user = userNumbers[columns.user[from]!]!;
    const place = placeNumbers[columns.place[from]!]!;
    const at = RECORD_WORDS * nextRow[user]!;
    writeTimes(records, at, columns.atMs[from]!, columns.untilMs[from]!, columns.offsetMin[from]!);
    records[at + FIELD.user] = user;
    records[at + FIELD.place] = place;
    records[at + FIELD.rank] = rank;
    everyone[rank] = nextRow[user]!++;
    places[rank] = place;
    origins[rank] = lastPlace[user]!;
    lastPlace[user] = place;
    if (columns.untilMs[from]! > latestEndMs) latestEndMs = columns.untilMs[from]!;
  }

  const located = Int32Array.from(entries.keys()).filter((place) => entries[place]!.lat !== null);
  const tree = new Uint8Array(treeOf(Array.from(located, (place) => entries[place]!)).data);
  const writer = new Writer();
  const layout: Layout = {
    rows,
    records: writer.put(records),
    users: writer.putNames(userOrder.map((user) => [columns.users.all[user]!])),
    places: writer.putNames(entries.map(({ place, name, category, lat, lon }) => [place, name, category, lat, lon])),
    cells: writer.putNames(cells.all.map((cell) => [cell])),
    cellOfPlace: writer.put(cellOfPlace),
    categories: writer.putNames(categories.all.map((category) => [category])),
    categoryOfPlace: writer.put(categoryOfPlace),
    tree: { at: writer.putBytes(tree), bytes: tree.length, places: writer.put(located) },
    everyone: writer.putList(everyone),
    userFirsts: writer.putList(userRanks.map((rank) => everyone[rank]!)),
    placeFirsts: writer.putList(placeRanks.map((rank) => everyone[rank]!)),
    byUser: writer.putGroups({ starts: userStarts, rows: null }),
    byPlace: writer.putGroups(grouped(places, entries.length, everyone)),
    byOrigin: writer.putGroups(grouped(origins, entries.length, everyone)),
    byCell: writer.putGroups(
      grouped(
        places.map((place) => cellOfPlace[place]!),
        cells.all.length,
        everyone,
      ),
    ),
    latestEndMs: Number.isFinite(latestEndMs) ? latestEndMs : null,
    counts: columns.countsOf(order),
    words: writer.words,
  };
  return { layout, parts: writer.parts };
}

export function inMemory({ layout, parts }: BuiltIndex): Index {
  const all = new Int32Array(layout.words);
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return { layout, words: Words.of(all) };
}
