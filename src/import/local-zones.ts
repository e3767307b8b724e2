import { best } from "../collections/sorted.ts";
import { detached } from "../collections/strings.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Zone } from "../domain/zones.ts";

/** The zones that each user was seen in, for their visits that have no coordinates. */
export class LocalZones {
  readonly #spells = new Map<string, { zone: Zone; fromMs: number; toMs: number }[]>();

  /** Takes note of a visit that has coordinates. */
  add(user: string, atMs: number, zone: Zone): void {
    const spells = this.#spells.get(user) ?? getOrCreate(this.#spells, detached(user), () => []);
    const last = spells.at(-1);
    if (last?.zone !== zone) spells.push({ zone, fromMs: atMs, toMs: atMs });
    else if (atMs < last.fromMs) last.fromMs = atMs;
    else if (atMs > last.toMs) last.toMs = atMs;
  }

  /** The zone of the user's located visit that is nearest in time. */
  nearest(user: string, atMs: number): Zone | undefined {
    return best(this.#spells.get(user) ?? [], 1, ({ fromMs, toMs }) => -Math.max(0, fromMs - atMs, atMs - toMs))[0]
      ?.zone;
  }
}
