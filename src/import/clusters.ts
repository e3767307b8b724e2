import { detached } from "../collections/strings.ts";
import { distanceKm, type Point } from "../domain/geo.ts";

export const CLUSTER_RADIUS_KM = 0.1;
const CELL_DEGREES = 0.001;
const CLUSTER_ID = /^(.+)@(-?\d+\.\d{5}),(-?\d+\.\d{5})$/;
/** The same, for SQL. */
export const CLUSTER_ID_LIKE = "%@%._____,%._____";
const UNNAMED = "stay";

interface Cluster extends Point {
  id: string;
  label: string;
  order: number;
}

/**
 * Gives place ids to stays that have none. A stay joins the oldest cluster of its name that began within 100 m, or
 * begins one. So an id never depends on later stays, and stays the same when a file is imported again.
 */
export class Clusters {
  readonly #cells = new Map<string, Cluster[]>();
  #count = 0;

  /** `known` are the ids that earlier imports gave, oldest first. Each holds its cluster's name and centre. */
  constructor(known: string[] = []) {
    for (const id of known) this.#add(id);
  }

  placeOf(point: Point, name: string | null): string {
    const label = name?.slice(0, 200) ?? UNNAMED;
    const row = Math.floor(point.lat / CELL_DEGREES);
    let oldest: Cluster | undefined;
    for (let near = row - 1; near <= row + 1; near++) {
      const column = columnOf(near, point.lon);
      for (let beside = column - 1; beside <= column + 1; beside++) {
        for (const cluster of this.#cells.get(`${near} ${beside}`) ?? []) {
          const older = cluster.order < (oldest?.order ?? this.#count);
          if (older && cluster.label === label && distanceKm(cluster, point) <= CLUSTER_RADIUS_KM) oldest = cluster;
        }
      }
    }
    return oldest?.id ?? this.#add(detached(`${label}@${point.lat.toFixed(5)},${point.lon.toFixed(5)}`));
  }

  #add(id: string): string {
    const [, label, lat, lon] = CLUSTER_ID.exec(id) ?? [];
    if (label === undefined) return id;
    const cluster = { id, label, lat: Number(lat), lon: Number(lon), order: this.#count++ };
    const row = Math.floor(cluster.lat / CELL_DEGREES);
    const key = `${row} ${columnOf(row, cluster.lon)}`;
    this.#cells.set(key, [...(this.#cells.get(key) ?? []), cluster]);
    return id;
  }
}

/** Cells are about 111 m wide at every latitude, so a neighbour within the radius is at most one cell away. */
function columnOf(row: number, lon: number): number {
  return Math.floor((lon * Math.cos((row * CELL_DEGREES * Math.PI) / 180)) / CELL_DEGREES);
}
