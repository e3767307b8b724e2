import { situationOf } from "../src/models/evidence/situation.ts";
import { localModelOf } from "../src/models/local-model.ts";
import { selectPlaces } from "../src/models/selection.ts";
import { defineAgent } from "./agent.ts";
import { recallLessons } from "./recall.ts";

export const locationSelector = defineAgent({
  name: "location-selector",
  description: "Ranks places, with probabilities and reasons (IntentPOI eq. 10-12, ZHMF eq. 2).",
  uses: ["profile", "intent", "plan", "critique"],
  writes: ["ranking"],
  gather: (turn) => ({ situation: situationOf(turn.scene), lessons: recallLessons("location", turn) }),
  local: ({ situation, lessons }, { scene, board }) => ({
    ranking: selectPlaces(localModelOf(scene), situation, {
      profile: board.profile,
      categories: (board.plan ?? board.intent)?.categories ?? [],
      newPlaceProbability: board.intent?.newPlaceProbability ?? null,
      wide: board.critique?.widePool ?? false,
      focus: board.critique?.focus,
      lessons,
      top: scene.query.top,
      onlyNew: scene.query.onlyNew,
    }),
  }),
});
