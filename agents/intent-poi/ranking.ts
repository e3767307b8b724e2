import { rankingPrompt } from "../../prompts/intent-poi.ts";
import { Tally } from "../../src/collections/tally.ts";
import type { RankingMethod } from "../location-selector/options.ts";
import { occasionOf, possiblePeers } from "../prompt-evidence.ts";

/** IntentPOI eq. 12. */
export const rankAsIntentPoi: RankingMethod = async ({ candidates, planned, lessons }, turn) => {
  const { scene, board, options, chat } = turn;
  const visits = Tally.of(scene.view.visitsBy(scene.query.user).last(Infinity), ({ place }) => place);
  const places = await chat.ask(
    rankingPrompt,
    {
      ...occasionOf(scene, options.planner.recentVisits),
      profile: options.selector.profile ? board.profile?.summary : undefined,
      intention: board.intent ? { rationale: board.intent.summary, categories: planned.slice(0, 3) } : undefined,
      lessons,
      candidates,
      visitsTo: (place) => visits.count(place),
      count: options.selector.ranked,
    },
    { others: possiblePeers(scene, board.profile) },
  );
  return places.map(({ place, reason }) => ({ id: place.id, reason }));
};
