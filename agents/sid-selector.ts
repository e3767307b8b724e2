import { sidPrompt } from "../prompts/sid-prompt.ts";
import type { Ranking } from "../src/domain/decisions.ts";
import type { Prompt } from "../src/domain/prompt.ts";
import type { Scene } from "../src/domain/scene.ts";
import { situationOf } from "../src/ranker/evidence/situation.ts";
import type { Entry } from "../src/sid/id-trie.ts";
import { nearestTo } from "../src/sid/nearest-id.ts";
import { SID_SELECTOR } from "../src/sid/options.ts";
import { questionIn, rankByGenerator } from "../src/sid/ranking.ts";
import { formatId, parseId } from "../src/sid/semantic-id.ts";
import { notTrained, type SidModel, sidModelOf } from "../src/sid/sid-model.ts";
import { type ChatTurn, defineAgent, type Turn } from "./agent.ts";
import { placesInModelOrder } from "./briefing.ts";
import { rankLocally } from "./local-ranking.ts";

/** An id with a suffix, for a model that spells it out character by character. */
const MAX_REPLY_TOKENS = 32;

const TOO_LATE =
  'The semantic ids were trained on visits from this time on, so the local ranker answered in their place. Run "whither sid train --until TIME" to ask about the past.';
const NO_GENERATOR = "The semantic ids have no generator, so the local ranker answered in its place.";
const ONE_PLACE =
  "A chat model chose the first place alone. The other places and every probability are local, and not calibrated for this order.";

type Evidence = SidModel | "too-late";

/** GNPR-SID section 4.2. An invented id is not sent back: a tuned model knows one form of question only. */
function promptFor(model: SidModel, scene: Scene, history: number): Prompt<Entry> {
  const question = questionIn(scene, history);
  const ids = model.table.asOf(scene.view);
  const { instruction, input } = sidPrompt({
    ...question,
    user: scene.query.user,
    idOf: (stop) => formatId(ids.of(stop)),
    time: model.stored.options.time,
  });
  return {
    name: "semantic-id",
    messages: [
      { role: "system", content: instruction },
      { role: "user", content: input },
    ],
    maxReplyTokens: MAX_REPLY_TOKENS,
    read(text) {
      const said = parseId(text);
      const value = nearestTo(said, ids, question.stops);
      if (!value) return { fault: "it holds no id that starts like a real one" };
      const [given, real] = [formatId(said), formatId(value.id)];
      return given === real
        ? { value }
        : { value, mended: `the invented id ${given} became ${real}, the nearest by prefix` };
    },
  };
}

function rankHere(model: Evidence, turn: Turn): Ranking {
  const { scene, chat } = turn;
  // With a chat model named, the ids alone are enough, and it still needs something to fall back on.
  if (model !== "too-late" && (model.stored.generator || !chat?.model)) return rankByGenerator(model, scene);
  return rankLocally({ situation: situationOf(scene), lessons: [], pool: undefined }, turn, scene.query.top);
}

async function askModel(model: Evidence, local: Ranking, { scene, options, chat }: ChatTurn) {
  // The tuning set never asks for a new place.
  if (model === "too-late" || scene.query.onlyNew) return undefined;
  const { place, id } = await chat.ask(promptFor(model, scene, options.sid.history));
  chat.record.notice = ONE_PLACE;
  const places = placesInModelOrder([{ id: place.id, reason: formatId(id) }], local.places);
  return { ranking: { ...local, places } };
}

export const sidSelector = defineAgent<Evidence>({
  name: SID_SELECTOR,
  description: "Writes the next place's semantic id, by the built-in generator or a fine-tuned model (GNPR-SID).",
  writes: ["ranking"],
  gather({ scene }) {
    const model = sidModelOf(scene);
    if (!model) throw notTrained();
    return model;
  },
  local: (model, turn) => ({ ranking: rankHere(model, turn) }),
  notice: (model) => (model === "too-late" ? TOO_LATE : model.stored.generator ? undefined : NO_GENERATOR),
  llm: (model, turn) => askModel(model, rankHere(model, turn), turn),
  async hybrid(model, turn) {
    const local = rankHere(model, turn);
    const [first, second] = local.places;
    const isUnsure = first && second && second.probability >= turn.options.hybrid.unsure * first.probability;
    return isUnsure ? askModel(model, local, turn) : undefined;
  },
});
