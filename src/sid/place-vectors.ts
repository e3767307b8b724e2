import pluscodes from "pluscodes";
import { Tally } from "../collections/tally.ts";
import { type Place, type Stop, UNCATEGORISED, type View } from "../domain/view.ts";

const PLUS_CODE_LENGTH = 6;
const HOURS = 24;
const TOP_HOURS = 10;
const TOP_VISITORS = 10;
/**
 * A block of n ones is scaled by n to this negative power. At 0, ten hours and ten visitors drown the one category;
 * at 1/2, places of one category and region are too alike to get different codes.
 */
const BLOCK_DAMPING = 0.25;
/** Past this many values in one block, values share columns, so that the network's size has a bound. */
const MAX_BLOCK = 2048;

/** The values that have a column. */
export interface Vocabulary {
  categories: string[];
  regions: string[];
  users: string[];
}

/** The entries that are not zero. */
export type PlaceVector = { column: number; value: number }[];

/** The plus code of a place's region, about 5 km across. */
function regionOf({ lat, lon, cell }: Place): string | null {
  return cell === "" ? null : pluscodes.encode({ latitude: lat, longitude: lon }, PLUS_CODE_LENGTH);
}

export function vocabularyOf(view: View): Vocabulary {
  const places = view.places();
  return {
    categories: [...new Set(places.map(({ category }) => category))].filter((name) => name !== UNCATEGORISED),
    regions: [...new Set(places.flatMap((place) => regionOf(place) ?? []))],
    users: view.users(),
  };
}

/**
 * Describes places as GNPR-SID eq. 1 does: category, region, busiest hours and most frequent visitors.
 *
 * @example
 * const vectors = new PlaceVectors(vocabularyOf(view));
 * const vector = vectors.of(view.visitsTo(place).last(Infinity));
 */
export class PlaceVectors {
  /** Padded to a multiple of 16, which the matrix kernels run fastest on. */
  readonly width: number;
  readonly #categories: Map<string | null, number>;
  readonly #regions: Map<string | null, number>;
  readonly #users: Map<string | null, number>;

  constructor({ categories, regions, users }: Vocabulary) {
    let start = HOURS;
    const block = (values: string[]) => {
      const columns = new Map(values.map((value, index) => [value, start + (index % MAX_BLOCK)]));
      start += Math.min(values.length, MAX_BLOCK);
      return columns;
    };
    this.#categories = block(categories);
    this.#regions = block(regions);
    this.#users = block(users);
    this.width = Math.ceil(start / 16) * 16;
  }

  /**
   * The vector of a place, given some visits to it. A value outside the vocabulary has no column.
   */
  of(visits: readonly Stop[]): PlaceVector {
    const { place } = visits[0]!;
    const hours = Tally.of(visits, ({ hour }) => Math.floor(hour)).top(TOP_HOURS);
    const visitors = Tally.of(visits, ({ user }) => user).top(TOP_VISITORS);
    return [
      [this.#categories.get(place.category)],
      [this.#regions.get(regionOf(place))],
      hours.map(([hour]) => hour),
      visitors.map(([user]) => this.#users.get(user)),
    ].flatMap((block) =>
      block.flatMap((column) => (column === undefined ? [] : { column, value: block.length ** -BLOCK_DAMPING })),
    );
  }
}

/** Lays vectors out as a `height` × `width` matrix. Rows past the last stay zero. */
export function denseRows(rows: readonly PlaceVector[], height: number, width: number): Float32Array<ArrayBuffer> {
  const values = new Float32Array(height * width);
  rows.forEach((vector, row) => {
    for (const { column, value } of vector) values[row * width + column] = value;
  });
  return values;
}
