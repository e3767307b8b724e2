import { locationPrompt } from "../../prompts/zhmf.ts";
import type { RankingMethod } from "../location-selector/options.ts";
import { occasionOf } from "../prompt-evidence.ts";
import { locationPatterns } from "./patterns.ts";

/** ZHMF eq. 2. */
export const rankAsZhmf: RankingMethod = async (question, { scene, options, chat }) => {
  const occasion = occasionOf(scene, 0);
  const stops = scene.view.visitsBy(scene.query.user).last(Infinity);
  const patterns = locationPatterns(stops, occasion.target, options.planner.recentVisits);
  const places = await chat.ask(locationPrompt, {
    ...occasion,
    ...patterns,
    ...question,
    count: options.selector.ranked,
  });
  return places.map(({ id }) => ({ id }));
};
