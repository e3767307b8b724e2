import { getOrCreate } from "../../collections/tally.ts";
import type { Point } from "../../domain/geo.ts";
import { DAY_MS } from "../../domain/time.ts";

export interface Fix extends Point {
  atMs: number;
  /** Null where the track does not give its local time. */
  offsetMin: number | null;
}

/** A day's fixes as objects would live long enough for V8 to make all later ones in its old space, doubling memory. */
type Columns = { [Field in keyof Fix]: Fix[Field][] };

const MICRODEGREES = 1e6;
const BATCH_FIXES = 256;

/** One day's fixes from one device. Each is its difference from the one before, in as few bytes as that takes. */
class Day {
  #bytes = new Uint8Array(64);
  #length = 0;
  readonly #last: number[];
  readonly #startMs: number;
  readonly #offsetMin: number | null;

  constructor(startMs: number, offsetMin: number | null) {
    [this.#startMs, this.#offsetMin, this.#last] = [startMs, offsetMin, [0, 0, 0]];
  }

  add({ atMs, lat, lon }: Fix): void {
    if (this.#length + 15 > this.#bytes.length) {
      const larger = new Uint8Array(Math.ceil(this.#bytes.length * 1.3) + 15);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    this.#put(0, atMs - this.#startMs);
    this.#put(1, Math.round(lat * MICRODEGREES));
    this.#put(2, Math.round(lon * MICRODEGREES));
  }

  /** As a zigzag varint: the sign in the lowest bit, then seven bits to a byte. */
  #put(field: number, value: number): void {
    const change = value - this.#last[field]!;
    this.#last[field] = value;
    let rest = (change << 1) ^ (change >> 31);
    for (; rest > 127; rest >>>= 7) this.#bytes[this.#length++] = rest | 128;
    this.#bytes[this.#length++] = rest;
  }

  unpackInto(fixes: Columns): void {
    let at = 0;
    const next = () => {
      let packed = 0;
      for (let shift = 0, byte = 128; byte > 127; shift += 7) {
        byte = this.#bytes[at++]!;
        packed |= (byte & 127) << shift;
      }
      return (packed >>> 1) ^ -(packed & 1);
    };
    for (let [atMs, lat, lon] = [this.#startMs, 0, 0]; at < this.#length; ) {
      atMs += next();
      lat += next();
      lon += next();
      fixes.atMs.push(atMs);
      fixes.lat.push(lat / MICRODEGREES);
      fixes.lon.push(lon / MICRODEGREES);
      fixes.offsetMin.push(this.#offsetMin);
    }
  }
}

/**
 * Which of a day's fixes count, in order. A tablet at home reports beside the phone in a pocket, so while the device
 * that was in the most squares of a kilometre reports, it alone counts.
 */
function orderOf({ atMs, lat, lon }: Columns, devices: number[][]): number[] {
  const roaming = (own: number[]) => new Set(own.map((at) => `${lat[at]!.toFixed(2)} ${lon[at]!.toFixed(2)}`)).size;
  let order: number[] = [];
  for (const own of devices.sort((a, b) => roaming(a) - roaming(b) || a.length - b.length)) {
    own.sort((a, b) => atMs[a]! - atMs[b]! || lat[a]! - lat[b]! || lon[a]! - lon[b]!);
    const distinct = own.filter((at, rank) => rank === 0 || atMs[at] !== atMs[own[rank - 1]!]);
    const [before, after] = [
      order.filter((at) => atMs[at]! < atMs[own[0]!]!),
      order.filter((at) => atMs[at]! > atMs[own.at(-1)!]!),
    ];
    order = before.concat(distinct, after);
  }
  return order;
}

/**
 * One person's fixes, which may come in any order and from any number of files, given back in order of time. They
 * wait in memory at about six bytes each, as a file on disk would be a copy of the track that nobody asked for.
 */
export class FixLog {
  readonly #days = new Map<number, Map<string, Map<number | null, Day>>>();

  add(device: string, fix: Fix): void {
    const day = Math.floor(fix.atMs / DAY_MS);
    const devices = getOrCreate(this.#days, day, () => new Map());
    const offsets = devices.get(device) ?? getOrCreate(devices, structuredClone(device), () => new Map());
    getOrCreate(offsets, fix.offsetMin, () => new Day(day * DAY_MS, fix.offsetMin)).add(fix);
  }

  /** In batches. The order does not depend on the order in which they were added. */
  *inOrder(): Iterable<Fix[]> {
    for (const [, devices] of [...this.#days].sort(([a], [b]) => a - b)) {
      const fixes: Columns = { atMs: [], lat: [], lon: [], offsetMin: [] };
      const { atMs, lat, lon, offsetMin } = fixes;
      const byDevice = [...devices.values()].map((offsets) => {
        const first = atMs.length;
        for (const day of offsets.values()) day.unpackInto(fixes);
        return atMs.slice(first).map((_, at) => first + at);
      });
      const order = orderOf(fixes, byDevice);
      for (let from = 0; from < order.length; from += BATCH_FIXES) {
        yield order
          .slice(from, from + BATCH_FIXES)
          .map((at) => ({ lat: lat[at]!, lon: lon[at]!, atMs: atMs[at]!, offsetMin: offsetMin[at] ?? null }));
      }
    }
  }
}
