import { leftOver, type Ranking, type RecalledLesson } from "../src/domain/decisions.ts";
import type { Place } from "../src/domain/view.ts";
import { type Situation, situationOf } from "../src/ranker/evidence/situation.ts";
import { filteredPool } from "../src/ranker/intent-poi/pool.ts";
import { localModelOf } from "../src/ranker/local-model.ts";
import { POOL_SIZES, visitedBy } from "../src/ranker/pool.ts";
import { selectPlaces } from "../src/ranker/selection.ts";
import { placesInCategories } from "../src/ranker/zhmf/patterns.ts";
import { kinshipOf } from "../src/sid/kinship.ts";
import type { Turn } from "./agent.ts";
import { occasionOf } from "./briefing.ts";
import { keeps } from "./options.ts";

export interface PlaceEvidence {
  situation: Situation;
  lessons: RecalledLesson[];
  /** A paper's candidates. Without them the local engine builds its own pool. */
  pool: Place[] | undefined;
}

/** What the selector may use of the earlier agents' decisions. */
export function guidanceOf({ board, options }: Turn) {
  const intent = keeps(options, "intention") ? board.intent : null;
  return { intent, categories: (board.plan ?? intent)?.categories ?? [] };
}

/** The pool that the topology's paper prescribes, unless it is empty, as it is for a user with no history. */
export function paperPool(turn: Turn): Place[] | undefined {
  const { scene, options } = turn;
  const { view, query } = scene;
  if (options.selector.method === "learned") return undefined;
  const isVisited = query.onlyNew ? visitedBy(situationOf(scene)) : () => false;
  const admits = (place: Place) => !isVisited(place);
  const planned = guidanceOf(turn).categories.map(({ category }) => category);
  const pool =
    options.selector.method === "intent-poi"
      ? filteredPool(view, query.user, occasionOf(scene, 0).target, options.pool, admits)
      : placesInCategories(
          view,
          view.visitsBy(query.user).last(Infinity),
          planned.length > 0 ? planned : undefined,
          options.pool.size,
          admits,
        );
  return pool.length > 0 ? pool : undefined;
}

/** The local engine's best `top` places. */
export function rankLocally({ situation, lessons, pool }: PlaceEvidence, turn: Turn, top: number): Ranking {
  const { scene, board, options } = turn;
  const { intent, categories } = guidanceOf(turn);
  const kinship = options.sid.neighbours ? kinshipOf(scene) : undefined;
  const ranking = selectPlaces(localModelOf(scene), situation, {
    profile: board.profile,
    categories,
    newPlaceProbability: intent?.newPlaceProbability ?? null,
    wide: (board.critique?.widePool ?? false) || (pool?.length ?? 0) + lessons.length > POOL_SIZES.usual.total,
    focus: board.critique?.focus,
    include: pool ?? kinship?.neighbours,
    pushOf: kinship?.pushOf,
    lessons,
    top: pool ? POOL_SIZES.wide.total : top,
    onlyNew: scene.query.onlyNew,
  });
  if (!pool) return ranking;
  // The network weighs its own pool as well, so that the probabilities leave room for what the paper's leaves out.
  const ids = new Set(pool.map(({ id }) => id));
  const places = ranking.places.filter(({ id }) => ids.has(id));
  return {
    ...ranking,
    places: places.slice(0, top),
    pool: [...ids],
    poolSize: pool.length,
    outsidePool: leftOver(places),
  };
}
