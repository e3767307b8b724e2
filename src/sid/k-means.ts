import { type Random, shuffled } from "../collections/random.ts";

const ROUNDS = 10;

export type Vector = Float32Array;

/** The index of the nearest centre (GNPR-SID eq. 4). Ties go to the first. */
export function nearestCentre(point: Vector, centres: readonly Vector[]): number {
  let nearest = 0;
  let least = Infinity;
  for (let index = 0; index < centres.length; index++) {
    const centre = centres[index]!;
    let distance = 0;
    for (let axis = 0; axis < point.length; axis++) distance += (point[axis]! - centre[axis]!) ** 2;
    if (distance < least) {
      least = distance;
      nearest = index;
    }
  }
  return nearest;
}

export function minus(point: Vector, centre: Vector): Vector {
  return point.map((value, axis) => value - centre[axis]!);
}

/** The rows of a matrix, sharing its memory. */
export function rowsOf(values: Float32Array, width: number): Vector[] {
  return Array.from({ length: values.length / width }, (_, row) => values.subarray(row * width, (row + 1) * width));
}

/** Lloyd's algorithm from `count` of the points. A centre that loses all its points starts again at another. */
export function kMeans(points: readonly Vector[], count: number, random: Random): Vector[] {
  let centres = shuffled(points, random).slice(0, count);
  for (let round = 0; round < ROUNDS; round++) {
    const clusters = centres.map(({ length }) => ({ sum: new Float32Array(length), size: 0 }));
    for (const point of points) {
      const cluster = clusters[nearestCentre(point, centres)]!;
      cluster.size++;
      for (let axis = 0; axis < point.length; axis++) cluster.sum[axis]! += point[axis]!;
    }
    centres = clusters.map(({ sum, size }) =>
      size === 0 ? points[Math.floor(random() * points.length)]! : sum.map((value) => value / size),
    );
  }
  return centres;
}
