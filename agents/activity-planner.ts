import { cosine } from "../memory/lesson-index.ts";
import { authorsOf } from "../memory/reflective-memory.ts";
import { activityPrompt, describeSituation } from "../prompts/zhmf.ts";
import { best } from "../src/collections/sorted.ts";
import type { RecalledLesson } from "../src/domain/decisions.ts";
import { situationOf } from "../src/ranker/evidence/situation.ts";
import { inferIntention } from "../src/ranker/intention-model.ts";
import { localModelOf } from "../src/ranker/local-model.ts";
import { correctPlan } from "../src/ranker/plan.ts";
import { activityPatterns } from "../src/ranker/zhmf/patterns.ts";
import { type PastTrip, similarTrips, TRIP_CONTEXT } from "../src/ranker/zhmf/similar-trips.ts";
import { type ChatTurn, defineAgent, type Turn } from "./agent.ts";
import { categoriesInModelOrder, categoryMenu, occasionOf, possiblePeers } from "./briefing.ts";
import { keeps } from "./options.ts";
import { recallLessons } from "./recall.ts";

/** How many more categories a model is offered than it ranks. */
const SPARE_CATEGORIES = 10;
/** Embedding every past trip would cost a request each, so an embedding model reorders this many times the count. */
const TRIPS_EMBEDDED = 3;

function planLocally(lessons: RecalledLesson[], { scene, board, options }: Turn) {
  if (!keeps(options, "plan")) return [];
  const model = localModelOf(scene);
  const { categories } = board.intent ?? inferIntention(model.intention, situationOf(scene), board.profile);
  return correctPlan(categories, lessons, model.lessonPull.activity, options.planner.categories);
}

async function retrieveTrips({ scene, options, chat }: ChatTurn): Promise<PastTrip[]> {
  const count = options.planner.similarTrips;
  const { trip, target } = occasionOf(scene, TRIP_CONTEXT);
  const found = similarTrips(scene.view, scene.query.user, target, TRIPS_EMBEDDED * count);
  if (found.length <= count) return found;
  const texts = found.map(({ before, next }) => ({
    text: describeSituation(before, next, "activity"),
    about: next.user,
  }));
  const [present, ...past] =
    (await chat.embed([{ text: describeSituation(trip, target, "activity") }, ...texts])) ?? [];
  return best(found, count, (one) => (present ? cosine(present, past[found.indexOf(one)]!) : 0));
}

export const activityPlanner = defineAgent({
  name: "activity-planner",
  description: "Ranks activity categories, corrected by activity lessons (ZHMF eq. 1).",
  uses: ["profile", "intent"],
  writes: ["plan"],
  gather: (turn) => (keeps(turn.options, "plan") ? recallLessons("activity", turn) : []),
  local: (lessons, turn) => ({ plan: { categories: planLocally(lessons, turn), lessons } }),
  async llm(lessons, turn) {
    const { scene, board, options, chat } = turn;
    if (!keeps(options, "plan")) return undefined;
    const { categories: count, recentVisits } = options.planner;
    const trips = await retrieveTrips(turn);
    const intended = board.intent?.categories.slice(0, 3).map(({ category }) => category) ?? [];
    const suggested = [
      ...intended,
      ...lessons.map(({ actual }) => actual),
      ...trips.map(({ next }) => next.place.category),
    ];
    const categories = categoryMenu(scene, suggested, count + SPARE_CATEGORIES);
    if (categories.length < 2) return undefined;
    const prompt = activityPrompt.write(
      {
        ...occasionOf(scene, 0),
        ...activityPatterns(scene.view.visitsBy(scene.query.user).last(Infinity), recentVisits),
        similarTrips: trips,
        lessons: lessons.map(({ text }) => text),
        intention: board.intent?.summary,
        categories,
        count,
      },
      options.prompts.activity,
    );
    const others = [...trips.map(({ next }) => next.user), ...authorsOf(lessons), ...possiblePeers(turn)];
    const picks = await chat.ask(prompt, { others });
    return { plan: { categories: categoriesInModelOrder(picks, planLocally(lessons, turn)), lessons } };
  },
});
