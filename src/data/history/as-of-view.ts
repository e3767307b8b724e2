import type { Point } from "../../core/geo.ts";
import { countBefore } from "../../core/sorted.ts";
import { getOrCreate } from "../../core/tally.ts";
import type { Place, Stop, Trail, View } from "../../core/view.ts";
import type { PlaceIndex } from "./place-index.ts";
import { TrailBefore } from "./stops.ts";

/** Every list is in time order, and every map in order of first visit. */
export interface Indexes {
  stops: Stop[];
  places: Place[];
  byUser: Map<string, Stop[]>;
  byPlace: Map<string, { place: Place; arrivals: Stop[]; departures: Stop[] }>;
  byCell: Map<string, Stop[]>;
  spatial: PlaceIndex;
  derived: WeakMap<object, WeakMap<Stop, unknown>>;
}

/** The only door to the history. Every method passes through `#trail`, which applies the cutoff. */
export class AsOfView implements View {
  readonly cutoffMs: number;
  readonly #indexes: Indexes;

  constructor(indexes: Indexes, cutoffMs: number) {
    this.#indexes = indexes;
    this.cutoffMs = cutoffMs;
  }

  #trail(stops: readonly Stop[] = []): Trail {
    return new TrailBefore(stops, this.cutoffMs);
  }

  #placeCount(): number {
    return countBefore(this.#indexes.places, (place) => this.visitsTo(place).length > 0);
  }

  visits(): Trail {
    return this.#trail(this.#indexes.stops);
  }

  visitsBy(user: string): Trail {
    return this.#trail(this.#indexes.byUser.get(user));
  }

  visitsTo(place: Place): Trail {
    return this.#trail(this.#indexes.byPlace.get(place.id)?.arrivals);
  }

  visitsAfter(place: Place): Trail {
    return this.#trail(this.#indexes.byPlace.get(place.id)?.departures);
  }

  visitsInCell(cell: string): Trail {
    return this.#trail(this.#indexes.byCell.get(cell));
  }

  place(id: string): Place | undefined {
    return this.#trail(this.#indexes.byPlace.get(id)?.arrivals).at(0)?.place;
  }

  places(): Place[] {
    return this.#indexes.places.slice(0, this.#placeCount());
  }

  users(): string[] {
    return [...this.#indexes.byUser.keys()].filter((user) => this.visitsBy(user).length > 0);
  }

  nearest(point: Point, count: number): Place[] {
    return this.#indexes.spatial.nearest(point, count, this.#placeCount());
  }

  before(cutoffMs: number): View {
    return new AsOfView(this.#indexes, Math.min(cutoffMs, this.cutoffMs));
  }

  derive<T>(stop: Stop, compute: (stop: Stop, earlier: View) => T): T {
    const values = getOrCreate(this.#indexes.derived, compute, () => new WeakMap<Stop, unknown>());
    return getOrCreate(values, stop, () => compute(stop, this.before(stop.atMs))) as T;
  }
}
