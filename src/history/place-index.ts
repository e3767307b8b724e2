import { around } from "geokdbush";
import KDBush from "kdbush";
import { best } from "../collections/sorted.ts";
import { chordKm, type Point, positionOf } from "../domain/geo.ts";
import type { Place } from "../domain/view.ts";

/** New places are scanned until there are this many, and then the tree is rebuilt. */
const MAX_UNINDEXED = 256;
/** A search reaches this far past its last result, so that rounding cannot decide between equally near places. */
const TIE_KM = 1e-6;

/** Finds the nearest places among the first so many. The answer never depends on later places. */
export class PlaceIndex {
  readonly #places: readonly Place[];
  #tree = new KDBush(0).finish();
  #located: Place[] = [];
  #indexed = 0;

  /** `places` is the live list, which its owner goes on changing. */
  constructor(places: readonly Place[]) {
    this.#places = places;
  }

  /** Places from `index` on have been removed. */
  truncate(index: number): void {
    this.#indexed = Math.min(this.#indexed, index);
  }

  nearest(point: Point, count: number, known: number): Place[] {
    if (Number.isNaN(point.lat + point.lon)) return [];
    if (known - this.#indexed > MAX_UNINDEXED) this.#rebuild();
    const origin = positionOf(point);
    const inTree = Math.min(known, this.#indexed);
    const isKnown = (id: number) => this.#located[id]!.index < inTree;
    let found: Place[] = [];
    for (let wanted = count + 1; count > 0; wanted *= 2) {
      found = around(this.#tree, point.lon, point.lat, wanted, Infinity, isKnown).map((id) => this.#located[id]!);
      if (found.length < wanted || chordKm(origin, found.at(-1)!) > chordKm(origin, found[count - 1]!) + TIE_KM) break;
    }
    found.sort((first, second) => first.index - second.index);
    const unindexed = this.#places.slice(inTree, known).filter((place) => place.cell !== "");
    return best([...found, ...unindexed], count, (place) => -chordKm(origin, place));
  }

  #rebuild(): void {
    this.#located = this.#places.filter((place) => place.cell !== "");
    this.#tree = new KDBush(this.#located.length, 16);
    for (const { lon, lat } of this.#located) this.#tree.add(lon, lat);
    this.#tree.finish();
    this.#indexed = this.#places.length;
  }
}
