import { z } from "zod";
import { defineAgent } from "../agent.ts";
import { poolOptionsSchema } from "../intent-poi/pool.ts";
import { paperPool } from "../paper-pool.ts";
import { placesInCategories } from "./patterns.ts";

export const zhmfPool = defineAgent({
  name: "zhmf-pool",
  description: "Lists places in the planned categories, nearest first, with no model (P_C of ZHMF eq. 3).",
  uses: ["plan"],
  writes: ["candidates"],
  options: z.object({ pool: poolOptionsSchema.prefault({}) }),
  sharesOptions: true,
  local(_, { scene, board: { plan }, options }) {
    const stops = scene.view.visitsBy(scene.query.user).last(Infinity);
    const planned = plan?.categories.length ? plan.categories.map(({ category }) => category) : undefined;
    return paperPool(scene, (admits) => placesInCategories(scene.view, stops, planned, options.pool.size, admits));
  },
});
