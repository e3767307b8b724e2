import { rankingPrompt } from "../../prompts/intent-poi.ts";
import { secondOpinionPrompt } from "../../prompts/second-opinion.ts";
import { locationPrompt } from "../../prompts/zhmf.ts";
import type { Ranking, RecalledLesson } from "../../src/domain/decisions.ts";
import type { Place } from "../../src/domain/view.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import { localModelOf } from "../../src/ranker/local-model.ts";
import { buildPool } from "../../src/ranker/pool.ts";
import { selectPlaces } from "../../src/ranker/selection.ts";
import { kinshipOf } from "../../src/sid/kinship.ts";
import { defineAgent } from "../agent.ts";
import { blendOpinion } from "../analyst/opinion.ts";
import { rankAsIntentPoi } from "../intent-poi/ranking.ts";
import { placesInModelOrder, placesOf } from "../prompt-evidence.ts";
import { recallLessons } from "../recall.ts";
import { nearestFirst } from "../zhmf/patterns.ts";
import { rankAsZhmf } from "../zhmf/ranking.ts";
import { isUnsure, type SelectorTurn, selectorOptions } from "./options.ts";

const METHODS = { "intent-poi": rankAsIntentPoi, zhmf: rankAsZhmf };

const ORDER_NOTICE =
  "A chat model ordered the places. Each probability is the local engine's for that rank, and is not calibrated for this order.";

interface Evidence {
  pool: Place[];
  isStandIn: boolean;
  lessons: RecalledLesson[];
}

/** The candidates. Where no planner has found any, or none has acted on the critique, the pool without a plan stands in. */
function poolFor({ scene, board: { profile, plan, candidates, critique } }: SelectorTurn): Omit<Evidence, "lessons"> {
  const given = placesOf(scene, candidates ?? []);
  const isSentBack = critique?.verdict === "retry" && critique.widePool;
  const isUnheard = isSentBack && (plan?.search?.critiques ?? Infinity) < critique.attempts;
  if (candidates && !isUnheard) return { pool: given, isStandIn: false };
  const { onlyNew } = scene.query;
  const search = { onlyNew, wide: onlyNew || isSentBack, focus: critique?.focus, include: given };
  return { pool: buildPool(evidenceOf(scene), { profile, categories: [], ...search }), isStandIn: true };
}

const categoriesOf = ({ board }: SelectorTurn) => (board.plan ?? board.intent)?.categories ?? [];

function rankLocally({ pool, isStandIn, lessons }: Evidence, turn: SelectorTurn, top: number): Ranking {
  const { scene, board, options } = turn;
  const ranking = selectPlaces(localModelOf(scene), evidenceOf(scene), {
    pool,
    profile: board.profile,
    intent: board.intent,
    categories: categoriesOf(turn),
    adjustmentOf: options.sid.neighbours ? kinshipOf(scene)?.adjustmentOf : undefined,
    lessons,
    top,
    onlyNew: scene.query.onlyNew,
  });
  return isStandIn ? { ...ranking, pool: pool.map(({ id }) => id) } : ranking;
}

/** Later steps can lift a place from below the query's `top`, so a ranking lists at least the leaders that they read. */
const depthOf = ({ scene, options }: SelectorTurn) => Math.max(scene.query.top, options.hybrid.candidates);

export const locationSelector = defineAgent({
  name: "location-selector",
  description: "Scores the candidates, with probabilities and reasons (IntentPOI eq. 12, ZHMF eq. 2).",
  uses: ["profile", "intent", "plan", "candidates", "critique"],
  writes: ["ranking"],
  options: selectorOptions,
  sharesOptions: true,
  prompts: [rankingPrompt, locationPrompt, secondOpinionPrompt],
  gather: async (turn): Promise<Evidence> => ({ ...poolFor(turn), lessons: await recallLessons("location", turn) }),
  local: (evidence, turn) => ({ ranking: rankLocally(evidence, turn, depthOf(turn)) }),

  async llm(evidence, turn) {
    const { scene, options, chat } = turn;
    const { size } = options.pool;
    const local = rankLocally(evidence, turn, Math.max(depthOf(turn), size));
    const leaders = placesOf(
      scene,
      local.places.slice(0, size).map(({ id }) => id),
    );
    // Of a longer pool the leaders are shown, by distance, so that their order does not answer for the model.
    const candidates =
      evidence.pool.length > size ? nearestFirst(leaders, evidenceOf(scene).now.last?.place) : evidence.pool;
    if (candidates.length < 2) return undefined;
    const planned = categoriesOf(turn).map(({ category }) => category);
    const lessons = evidence.lessons.map(({ text }) => text);
    const picks = await METHODS[options.selector.method]({ candidates, planned, lessons }, turn);
    chat.record.notice = ORDER_NOTICE;
    return { ranking: { ...local, places: placesInModelOrder(picks, local.places).slice(0, depthOf(turn)) } };
  },

  async hybrid(evidence, turn) {
    const { hybrid } = turn.options;
    // Every place shown could sink, so as many again are ranked to take their places.
    const local = rankLocally(evidence, turn, depthOf(turn) + hybrid.candidates);
    const ranking = isUnsure(local, hybrid) ? await blendOpinion(local, turn, { leaders: hybrid.candidates }) : local;
    return { ranking: { ...ranking, places: ranking.places.slice(0, depthOf(turn)) } };
  },
});
