import { z } from "zod";
import { sidPrompt } from "../../prompts/sid-prompt.ts";
import type { Ranking } from "../../src/domain/decisions.ts";
import type { Prompt } from "../../src/domain/prompt.ts";
import type { Scene } from "../../src/domain/scene.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import { localModelOf } from "../../src/ranker/local-model.ts";
import { buildPool } from "../../src/ranker/pool.ts";
import { selectPlaces } from "../../src/ranker/selection.ts";
import type { Entry } from "../../src/sid/id-trie.ts";
import { nearestTo } from "../../src/sid/nearest-id.ts";
import { SID_SELECTOR, sidUseSchema } from "../../src/sid/options.ts";
import { questionIn, rankByGenerator } from "../../src/sid/ranking.ts";
import { formatId, parseId } from "../../src/sid/semantic-id.ts";
import { notTrained, SID_KIND, type SidModel, sidModelOf } from "../../src/sid/sid-model.ts";
import { defineAgent, type Turn, type WithChat } from "../agent.ts";
import { hybridOptions, isUnsure } from "../location-selector/options.ts";
import { placesInModelOrder } from "../prompt-evidence.ts";

/** An id with a suffix, for a model that spells it out character by character. */
const MAX_REPLY_TOKENS = 32;

const TOO_LATE =
  'The semantic ids were trained on visits from this time on, so the local ranker answered in their place. Run "whither sid train --until TIME" to ask about the past.';
const NO_GENERATOR = "The semantic ids have no generator, so the local ranker answered in its place.";
const ONE_PLACE =
  "A chat model chose the first place alone. The other places and every probability are local, and not calibrated for this order.";

type Evidence = SidModel | "too-late";

const options = z.object({ sid: sidUseSchema.prefault({}), hybrid: hybridOptions });
type SidTurn = Turn<unknown, z.output<typeof options>>;

/** GNPR-SID section 4.2. An invented id is not sent back: a tuned model knows one form of question only. */
function promptFor({ model, scene, history }: { model: SidModel; scene: Scene; history: number }): Prompt<Entry> {
  const question = questionIn(scene, history);
  const ids = model.table.asOf(scene.view);
  const { instruction, input } = sidPrompt({
    ...question,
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

function rankHere(model: Evidence, { scene, chat }: SidTurn): Ranking {
  // With a chat model named, the ids alone are enough, and it still needs something to fall back on.
  if (model !== "too-late" && (model.stored.generator || !chat?.model)) return rankByGenerator(model, scene);
  const evidence = evidenceOf(scene);
  const { top, onlyNew } = scene.query;
  const unaided = { profile: null, intent: null, categories: [], lessons: [], top, onlyNew };
  const pool = buildPool(evidence, { ...unaided, wide: onlyNew });
  return { ...selectPlaces(localModelOf(scene), evidence, { ...unaided, pool }), pool: pool.map(({ id }) => id) };
}

async function askModel(model: Evidence, local: Ranking, { scene, options, chat }: WithChat<SidTurn>) {
  // The tuning set never asks for a new place.
  if (model === "too-late" || scene.query.onlyNew) return undefined;
  const { place, id } = await chat.ask(
    { name: "semantic-id", write: promptFor },
    { model, scene, history: options.sid.history },
  );
  chat.record.notice = ONE_PLACE;
  const places = placesInModelOrder([{ id: place.id, reason: formatId(id) }], local.places);
  return { ranking: { ...local, places } };
}

export const sidSelector = defineAgent({
  name: SID_SELECTOR,
  description: "Writes the next place's semantic id, by the built-in generator or a fine-tuned model (GNPR-SID).",
  writes: ["ranking"],
  options,
  sharesOptions: true,
  async gather({ scene }): Promise<Evidence> {
    const model = sidModelOf(scene) ?? sidModelOf((await scene.fitOnDemand?.(SID_KIND)) ?? scene);
    if (!model) throw notTrained();
    return model;
  },
  local: (model, turn) => ({ ranking: rankHere(model, turn) }),
  notice: (model) => (model === "too-late" ? TOO_LATE : model.stored.generator ? undefined : NO_GENERATOR),
  llm: (model, turn) => askModel(model, rankHere(model, turn), turn),
  async hybrid(model, turn) {
    const local = rankHere(model, turn);
    return isUnsure(local, turn.options.hybrid) ? askModel(model, local, turn) : { ranking: local };
  },
});
