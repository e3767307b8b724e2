import { cosine } from "../../memory/lesson-index.ts";
import { authorsOf } from "../../memory/reflective-memory.ts";
import { activityPrompt, describeSituation } from "../../prompts/zhmf.ts";
import { best } from "../../src/collections/sorted.ts";
import type { RecalledLesson } from "../../src/domain/decisions.ts";
import type { WithPlanner } from "../activity-planner/options.ts";
import type { Board, Turn, WithChat } from "../agent.ts";
import { categoryMenu, occasionOf, possiblePeers } from "../prompt-evidence.ts";
import { activityPatterns } from "./patterns.ts";
import { type PastTrip, similarTrips, TRIP_CONTEXT } from "./similar-trips.ts";

/** How many more categories a model is offered than it ranks. */
const SPARE_CATEGORIES = 10;
/** Embedding every past trip would cost a request each, so an embedding model reorders this many times the count. */
const TRIPS_EMBEDDED = 3;

type PlanningTurn = WithChat<Turn<Board<"profile" | "intent">, WithPlanner>>;

async function retrieveTrips({ scene, options, chat }: PlanningTurn): Promise<PastTrip[]> {
  const count = options.planner.similarTrips;
  const { trip, target } = occasionOf(scene, TRIP_CONTEXT);
  const found = similarTrips(scene.view, scene.query.user, target, TRIPS_EMBEDDED * count);
  if (found.length <= count) return found;
  const texts = found.map(({ before, next }) => ({
    text: describeSituation(before, next, "activity"),
    about: next.user,
  }));
  const [own, ...past] = (await chat.embed([{ text: describeSituation(trip, target, "activity") }, ...texts])) ?? [];
  return best(found, count, (one) => (own ? cosine(own, past[found.indexOf(one)]!) : 0));
}

/** ZHMF eq. 1: the model's categories, likeliest first. Undefined where there is no choice to make. */
export async function askForCategories(lessons: RecalledLesson[], turn: PlanningTurn): Promise<string[] | undefined> {
  const { scene, board, options, chat } = turn;
  const { categories: count, recentVisits } = options.planner;
  const trips = await retrieveTrips(turn);
  const suggested = [
    ...(board.intent?.categories.slice(0, 3).map(({ category }) => category) ?? []),
    ...lessons.map(({ actual }) => actual),
    ...trips.map(({ next }) => next.place.category),
  ];
  const categories = categoryMenu(scene, suggested, count + SPARE_CATEGORIES);
  if (categories.length < 2) return undefined;
  const evidence = {
    ...occasionOf(scene, 0),
    ...activityPatterns(scene.view.visitsBy(scene.query.user).last(Infinity), recentVisits),
    similarTrips: trips,
    lessons: lessons.map(({ text }) => text),
    intention: board.intent?.summary,
    categories,
    count,
  };
  const others = [...trips.map(({ next }) => next.user), ...authorsOf(lessons), ...possiblePeers(scene, board.profile)];
  return chat.ask(activityPrompt, evidence, { others });
}
