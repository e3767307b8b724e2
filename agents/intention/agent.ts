import { z } from "zod";
import { intentionPrompt } from "../../prompts/intent-poi.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import { inferIntention } from "../../src/ranker/intention-model.ts";
import { localModelOf } from "../../src/ranker/local-model.ts";
import { plannerOptions } from "../activity-planner/options.ts";
import { defineAgent } from "../agent.ts";
import { categoriesInModelOrder, categoryMenu, modelSays, occasionOf, possiblePeers } from "../prompt-evidence.ts";

const MENU_SIZE = 20;

const options = z.object({
  intention: z
    .strictObject({ profile: z.boolean().default(true).describe("Whether the model is shown the profile.") })
    .prefault({}),
  planner: plannerOptions,
});

export const intention = defineAgent({
  name: "intention",
  description: "Infers why the user is going out (IntentPOI eq. 9).",
  uses: ["profile"],
  writes: ["intent"],
  options,
  sharesOptions: true,
  prompts: [intentionPrompt],
  gather: ({ scene, board }) => inferIntention(localModelOf(scene).intention, evidenceOf(scene), board.profile),
  local: (intent) => ({ intent }),
  async llm(local, { scene, board: { profile }, options, chat }) {
    const peerVisits = profile?.peerVisits ?? [];
    const suggested = peerVisits.map(({ category }) => category);
    const categories = categoryMenu(scene, suggested, MENU_SIZE);
    if (categories.length < 2) return undefined;
    const written = await chat.ask(
      intentionPrompt,
      {
        ...occasionOf(scene, options.planner.recentVisits),
        profile: options.intention.profile ? profile?.summary : undefined,
        peerVisits: peerVisits.map(({ place, count }) => [scene.view.place(place)!, count]),
        categories,
      },
      { others: possiblePeers(scene, profile) },
    );
    const summary = `Most likely ${written.categories[0]}; ${modelSays(written.rationale)}`;
    const ordered = categoriesInModelOrder(written.categories, local.categories);
    return { intent: { ...local, summary, categories: ordered, rationale: [] } };
  },
});
