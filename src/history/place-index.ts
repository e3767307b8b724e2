import { around } from "geokdbush";
import KDBush from "kdbush";
import { best } from "../collections/sorted.ts";
import { chordKm, type Point, positionOf } from "../domain/geo.ts";
import { treeOf } from "../domain/point-tree.ts";
import type { Place } from "../domain/view.ts";
import type { LoggedStops } from "./logged-stops.ts";
import type { VisitLog } from "./visit-log.ts";

/** A search reaches this far past its last result, so that rounding cannot decide between equally near places. */
const TIE_KM = 1e-6;

/** The nearest of a tree's points that pass a test, and any that tie with the last of them. */
function search(
  tree: KDBush,
  point: Point,
  count: number,
  isKnown: (id: number) => boolean,
  placeOf: (id: number) => Place,
) {
  const origin = positionOf(point);
  for (let wanted = count + 1; ; wanted *= 2) {
    const found = around(tree, point.lon, point.lat, wanted, Infinity, isKnown).map(placeOf);
    const isWhole =
      found.length < wanted || chordKm(origin, found.at(-1)!) > chordKm(origin, found[count - 1]!) + TIE_KM;
    if (isWhole) return found;
  }
}

/** Finds the nearest places among the first so many. The answer never depends on later places. */
export class PlaceIndex {
  readonly #log: VisitLog;
  #stored: KDBush | undefined;
  /** The places that the stored tree lacks or has wrong. */
  #described: { tree: KDBush; numbers: number[] } | undefined;

  constructor(log: VisitLog) {
    this.#log = log;
  }

  /** A place has been described anew. */
  outdate(): void {
    this.#described = undefined;
  }

  nearest(point: Point, count: number, known: number, stops: LoggedStops): Place[] {
    if (Number.isNaN(point.lat + point.lon) || count <= 0) return [];
    const { index, described } = this.#log;
    const { at, bytes, places } = index.layout.tree;
    this.#stored ??= KDBush.from(index.words.bytes(at, 0, bytes).buffer);
    this.#described ??= this.#treeOfDescribed();
    const { tree, numbers } = this.#described;
    const isKnown = (number: number) => this.#log.orderOf(number) < known;
    const storedNumber = (id: number) => index.words.at(places + id);
    const isStored = (number: number) => !described.has(number) && isKnown(number);
    const found = [
      ...search(
        this.#stored,
        point,
        count,
        (id) => isStored(storedNumber(id)),
        (id) => stops.place(storedNumber(id)),
      ),
      ...search(
        tree,
        point,
        count,
        (id) => isKnown(numbers[id]!),
        (id) => stops.place(numbers[id]!),
      ),
    ].sort((first, second) => first.index - second.index);
    const origin = positionOf(point);
    return best(found, count, (place) => -chordKm(origin, place));
  }

  #treeOfDescribed() {
    const located = [...this.#log.described].filter(([, { lat }]) => lat !== null);
    return { tree: treeOf(located.map(([, entry]) => entry)), numbers: located.map(([number]) => number) };
  }
}
