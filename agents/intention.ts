import { intentionPrompt } from "../prompts/intent-poi.ts";
import { type Situation, situationOf } from "../src/ranker/evidence/situation.ts";
import { inferIntention } from "../src/ranker/intention-model.ts";
import { localModelOf } from "../src/ranker/local-model.ts";
import { defineAgent, type Turn } from "./agent.ts";
import { categoriesInModelOrder, categoryMenu, modelSays, occasionOf, possiblePeers } from "./briefing.ts";
import { keeps } from "./options.ts";

const MENU_SIZE = 20;

function infer(situation: Situation, { scene, board }: Turn) {
  return inferIntention(localModelOf(scene).intention, situation, board.profile);
}

export const intention = defineAgent({
  name: "intention",
  description: "Infers why the user is going out (IntentPOI eq. 9).",
  uses: ["profile"],
  writes: ["intent"],
  gather: ({ scene }) => situationOf(scene),
  local: (situation, turn) => ({ intent: infer(situation, turn) }),
  async llm(situation, turn) {
    const { scene, board, options, chat } = turn;
    const { summary, peerVisits = [] } = board.profile ?? {};
    const categories = categoryMenu(
      scene,
      peerVisits.map(({ category }) => category),
      MENU_SIZE,
    );
    if (categories.length < 2 || !keeps(options, "intention")) return undefined;
    const prompt = intentionPrompt.write(
      {
        ...occasionOf(scene, options.planner.recentVisits),
        profile: keeps(options, "profile-in-intention") ? summary : undefined,
        peerVisits: peerVisits.map(({ place, count }) => [scene.view.place(place)!, count]),
        categories,
      },
      options.prompts.intention,
    );
    const written = await chat.ask(prompt, { others: possiblePeers(turn) });
    const local = infer(situation, turn);
    return {
      intent: {
        summary: `Most likely ${written.categories[0]}; ${modelSays(written.rationale)}`,
        categories: categoriesInModelOrder(written.categories, local.categories),
        newPlaceProbability: local.newPlaceProbability,
        rationale: [],
      },
    };
  },
});
