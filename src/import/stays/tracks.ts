import { around } from "geokdbush";
import { detached } from "../../collections/strings.ts";
import { getOrCreate } from "../../collections/tally.ts";
import type { Point } from "../../domain/geo.ts";
import { treeOf } from "../../domain/point-tree.ts";
import { MINUTE_MS } from "../../domain/time.ts";
import { MAX_TEXT_LENGTH } from "../../domain/visit.ts";
import { namedZone, zoneAt } from "../../domain/zones.ts";
import { type Settings, STAY_DEFAULTS } from "../options.ts";
import { findStays } from "./find-stays.ts";
import { type Fix, FixLog } from "./fix-log.ts";
import type { Stay } from "./stay.ts";

/** What became of an import's tracks, taken together. */
export interface TrackReport {
  fixes: number;
  /** Of those, how many were less accurate than the radius, and how many leapt away and back. Neither is used. */
  inaccurate: number;
  wild: number;
  stays: number;
  /** In metres. */
  stayRadius: number;
  stayMinutes: number;
}

/** Gathers the fixes of every track in an import, so that it does not matter where one file ends and another begins. */
export class Tracks {
  readonly report: TrackReport;
  readonly #logs = new Map<string, FixLog>();
  readonly #labels = new Map<string, Point & { name: string }>();
  readonly #tz: string | undefined;

  constructor({ stayRadius = STAY_DEFAULTS.stayRadius, stayMinutes = STAY_DEFAULTS.stayMinutes, tz }: Settings) {
    this.report = { fixes: 0, inaccurate: 0, wild: 0, stays: 0, stayRadius, stayMinutes };
    this.#tz = tz;
  }

  add(user: string, device: string, fix: Fix, accuracyM: number): void {
    this.report.fixes++;
    if (accuracyM > this.report.stayRadius) this.report.inaccurate++;
    else (this.#logs.get(user) ?? getOrCreate(this.#logs, detached(user), () => new FixLog())).add(device, fix);
  }

  /** The export's own name for a spot: a waypoint, a region or an address. One is kept for each 100 m or so. */
  label({ lat, lon }: Point, name: string | null): void {
    if (name === null) return;
    getOrCreate(this.#labels, `${lat.toFixed(3)} ${lon.toFixed(3)}`, () => ({
      lat,
      lon,
      name: detached(name.slice(0, MAX_TEXT_LENGTH)),
    }));
  }

  /** Each person's stays in order, with no place ids yet. The fixes are let go. */
  stays(): Stay[] {
    const rule = { radiusKm: this.report.stayRadius / 1000, leastMs: this.report.stayMinutes * MINUTE_MS };
    const labels = [...this.#labels.values()];
    const index = treeOf(labels);
    const stays: Stay[] = [];
    const onWild = (count: number) => {
      this.report.wild += count;
    };
    for (const [user, log] of this.#logs) {
      for (const { fixes: _, ...found } of findStays(log.inOrder(), rule, onWild)) {
        const [lat, lon] = [found.lat, found.lon].map((degrees) => Number(degrees.toFixed(6))) as [number, number];
        const offsetMin = found.offsetMin ?? (this.#tz === undefined ? zoneAt(found) : namedZone(this.#tz))(found.atMs);
        const name = labels[around(index, lon, lat, 1, Math.min(rule.radiusKm, 0.1))[0] ?? -1]?.name ?? null;
        const short = found.untilMs - found.atMs < rule.leastMs;
        stays.push({ ...found, user, place: "", lat, lon, offsetMin, name, category: null, trip: null, short });
        if (!short) this.report.stays++;
      }
      this.#logs.delete(user);
    }
    return stays;
  }
}
