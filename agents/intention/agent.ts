import { z } from "zod";
import { intentionPrompt } from "../../prompts/intent-poi.ts";
import { notePrompt } from "../../prompts/note.ts";
import type { Intention } from "../../src/domain/decisions.ts";
import type { Place } from "../../src/domain/view.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import { inferIntention } from "../../src/ranker/intention-model.ts";
import { localModelOf } from "../../src/ranker/local-model.ts";
import { plannerOptions } from "../activity-planner/options.ts";
import { type Board, defineAgent, type Turn, type WithChat } from "../agent.ts";
import { categoriesInModelOrder, categoryMenu, modelSays, occasionOf, possiblePeers } from "../prompt-evidence.ts";
import { memoryOptions } from "../recall.ts";
import { type Interpretation, interpret, withNote } from "./note.ts";
import { interpretByModel } from "./note-by-model.ts";

const MENU_SIZE = 20;

const options = z.object({
  intention: z
    .strictObject({ profile: z.boolean().default(true).describe("Whether the model is shown the profile.") })
    .prefault({}),
  planner: plannerOptions,
  memory: memoryOptions,
});
type IntentionTurn = Turn<Board<"profile">, z.output<typeof options>>;

interface Evidence {
  /** From the history alone. */
  intent: Intention;
  note: Interpretation | undefined;
}

function decided({ intent, note }: Evidence, { scene }: IntentionTurn) {
  return { intent: note ? withNote(intent, note, evidenceOf(scene).now) : intent };
}

/** IntentPOI eq. 9. */
async function askForIntention(
  local: Intention,
  { scene, board: { profile }, options, chat }: WithChat<IntentionTurn>,
) {
  const peerVisits = profile?.peerVisits ?? [];
  const suggested = peerVisits.map(({ category }) => category);
  const categories = categoryMenu(scene, suggested, MENU_SIZE);
  if (categories.length < 2) return local;
  const written = await chat.ask(
    intentionPrompt,
    {
      ...occasionOf(scene, options.planner.recentVisits),
      profile: options.intention.profile ? profile?.summary : undefined,
      peerVisits: peerVisits.map(({ place, count }): [Place, number] => [scene.view.place(place)!, count]),
      categories,
    },
    { others: possiblePeers(scene, profile) },
  );
  const summary = `Most likely ${written.categories[0]}; ${modelSays(written.rationale)}`;
  return { ...local, summary, categories: categoriesInModelOrder(written.categories, local.categories), rationale: [] };
}

const askAboutNote = ({ note }: Evidence, turn: WithChat<IntentionTurn>) =>
  note && interpretByModel(turn.scene.query.note!, note, turn);

export const intention = defineAgent({
  name: "intention",
  description: "Infers why the user is going out, from the present moment and their note (IntentPOI eq. 9).",
  uses: ["profile"],
  writes: ["intent"],
  options,
  sharesOptions: true,
  prompts: [intentionPrompt, notePrompt],
  async gather(turn): Promise<Evidence> {
    const { scene, board } = turn;
    const intent = inferIntention(localModelOf(scene).intention, evidenceOf(scene), board.profile);
    return { intent, note: scene.query.note ? await interpret(scene.query.note, turn) : undefined };
  },
  local: decided,
  hybrid: async (evidence, turn) => decided({ ...evidence, note: await askAboutNote(evidence, turn) }, turn),
  llm: async (evidence, turn) =>
    decided({ intent: await askForIntention(evidence.intent, turn), note: await askAboutNote(evidence, turn) }, turn),
});
