import KDBush from "kdbush";
import type { PlaceDetails } from "./visit.ts";

/** A tree for geokdbush's `around`, which answers with positions in `points`. Every point must have coordinates. */
export function treeOf(points: Pick<PlaceDetails, "lat" | "lon">[]): KDBush {
  const tree = new KDBush(points.length, 16);
  for (const { lon, lat } of points) tree.add(lon!, lat!);
  return tree.finish();
}
