import { secondOpinionPrompt } from "../prompts/full.ts";
import { rankingPrompt } from "../prompts/intent-poi.ts";
import { locationPrompt } from "../prompts/zhmf.ts";
import { Tally } from "../src/collections/tally.ts";
import type { Place } from "../src/domain/view.ts";
import { blended, blendWeight } from "../src/ranker/blend.ts";
import { situationOf } from "../src/ranker/evidence/situation.ts";
import { locationPatterns, nearestFirst } from "../src/ranker/zhmf/patterns.ts";
import { type ChatTurn, defineAgent } from "./agent.ts";
import { occasionOf, placesInModelOrder, possiblePeers, withPlaces } from "./briefing.ts";
import { guidanceOf, type PlaceEvidence, paperPool, rankLocally } from "./local-ranking.ts";
import { keeps } from "./options.ts";
import { recallLessons } from "./recall.ts";

const HYBRID_TRIP_VISITS = 3;
const ORDER_NOTICE =
  "A chat model ordered the places. Each probability is the local engine's for that rank, and is not calibrated for this order.";

/** ZHMF eq. 2. */
async function askAsZhmf(candidates: Place[], lessons: string[], turn: ChatTurn) {
  const { scene, options, chat } = turn;
  const occasion = occasionOf(scene, 0);
  const stops = scene.view.visitsBy(scene.query.user).last(Infinity);
  const prompt = locationPrompt.write(
    {
      ...occasion,
      ...locationPatterns(stops, occasion.target, options.planner.recentVisits),
      planned: guidanceOf(turn).categories.map(({ category }) => category),
      candidates,
      lessons,
      count: options.selector.ranked,
    },
    options.prompts.location,
  );
  return (await chat.ask(prompt)).map(({ id }) => ({ id }));
}

/** IntentPOI eq. 12. */
async function askAsIntentPoi(candidates: Place[], lessons: string[], turn: ChatTurn) {
  const { scene, board, options, chat } = turn;
  const { intent, categories } = guidanceOf(turn);
  const visits = Tally.of(scene.view.visitsBy(scene.query.user).last(Infinity), ({ place }) => place);
  const prompt = rankingPrompt.write(
    {
      ...occasionOf(scene, options.planner.recentVisits),
      profile: keeps(options, "profile-in-ranking") ? board.profile?.summary : undefined,
      intention: intent
        ? { rationale: intent.summary, categories: categories.slice(0, 3).map(({ category }) => category) }
        : undefined,
      lessons,
      candidates,
      visitsTo: (place) => visits.count(place),
      count: options.selector.ranked,
    },
    options.prompts.ranking,
  );
  return (await chat.ask(prompt, { others: possiblePeers(turn) })).map(({ place, reason }) => ({
    id: place.id,
    reason,
  }));
}

export const locationSelector = defineAgent<PlaceEvidence>({
  name: "location-selector",
  description: "Ranks places, with probabilities and reasons (IntentPOI eq. 10-12, ZHMF eq. 2).",
  uses: ["profile", "intent", "plan", "critique"],
  writes: ["ranking"],
  gather: async (turn) => ({
    situation: situationOf(turn.scene),
    lessons: await recallLessons("location", turn),
    pool: paperPool(turn),
  }),
  local: (evidence, turn) => ({ ranking: rankLocally(evidence, turn, turn.scene.query.top) }),

  async llm(evidence, turn) {
    const { scene, options, chat } = turn;
    const local = rankLocally(evidence, turn, Math.max(scene.query.top, options.pool.size));
    const leaders = withPlaces(scene, local.places.slice(0, options.pool.size)).map(({ place }) => place);
    // The learned pool is shown by distance, so that its order does not answer for the model.
    const candidates = evidence.pool ?? nearestFirst(leaders, evidence.situation.present.last?.place);
    if (candidates.length < 2) return undefined;
    const ask = options.selector.method === "zhmf" ? askAsZhmf : askAsIntentPoi;
    const picks = await ask(
      candidates,
      evidence.lessons.map(({ text }) => text),
      turn,
    );
    chat.record.notice = ORDER_NOTICE;
    return { ranking: { ...local, places: placesInModelOrder(picks, local.places).slice(0, scene.query.top) } };
  },

  async hybrid(evidence, turn) {
    const { scene, options, chat } = turn;
    const { unsure, candidates } = options.hybrid;
    // Every place shown could sink, so as many again are ranked to take their places.
    const local = rankLocally(evidence, turn, scene.query.top + candidates);
    const [first, second] = local.places;
    let { places } = local;
    if (first && second && second.probability >= unsure * first.probability) {
      const shown = places.slice(0, candidates);
      const evidence = { ...occasionOf(scene, HYBRID_TRIP_VISITS), leaders: withPlaces(scene, shown) };
      const picks = (await chat.ask(secondOpinionPrompt.write(evidence, options.prompts["second-opinion"]))).map(
        ({ id }) => id,
      );
      const weight = blendWeight(scene, chat.model);
      chat.record.picks = picks;
      if (weight === 0)
        chat.record.notice =
          "In fitting, this model's opinion did not help, so it has no weight. --engine local saves its tokens.";
      const moved = blended(shown, picks, weight).map((place) =>
        weight > 0 && place.id === picks[0]
          ? { ...place, reasons: [...place.reasons, "the model's first choice"] }
          : place,
      );
      places = [...moved, ...places.slice(candidates)].sort((one, other) => other.probability - one.probability);
    }
    return { ranking: { ...local, places: places.slice(0, scene.query.top) } };
  },
});
