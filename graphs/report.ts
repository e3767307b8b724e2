import { Tally } from "../src/collections/tally.ts";
import type { Blackboard } from "../src/domain/blackboard.ts";
import { type Intention, leftOver, type Step } from "../src/domain/decisions.ts";
import type { PredictedPlace, Prediction } from "../src/domain/prediction.ts";
import type { Scene } from "../src/domain/scene.ts";
import { formatInstant } from "../src/domain/time.ts";
import { detailsOf, UNCATEGORISED } from "../src/domain/view.ts";
import { HABIT_WINDOW } from "../src/ranker/evidence/habits.ts";
import { localModelNotice } from "../src/ranker/local-model.ts";

const CATEGORIES_SHOWN = 5;

/** For a topology with no intention agent: what its ranking implies. */
function impliedIntention(places: PredictedPlace[], { view, query }: Scene): Intention {
  const recent = view.visitsBy(query.user).last(HABIT_WINDOW);
  const visited = new Set(recent.map((stop) => stop.place.id));
  const categories = new Tally<string>();
  for (const { category, probability } of places) categories.add(category ?? UNCATEGORISED, probability);
  return {
    summary: "No intention was inferred; these figures are summed from the listed places.",
    categories: categories
      .top(CATEGORIES_SHOWN)
      .map(([category, sum]) => ({ category, probability: Math.min(1, sum) })),
    newPlaceProbability: leftOver(places.filter(({ id }) => visited.has(id))),
    rationale: [],
  };
}

function noticesFor(scene: Scene, historyLength: number): string[] {
  const isEmpty = scene.view.visits().length === 0;
  const rest = isEmpty ? "and nobody else has an earlier visit" : "so this rests on other people's visits";
  const notices = [historyLength === 0 && `This user has no history to go on, ${rest}.`, localModelNotice(scene)];
  return notices.filter((notice) => typeof notice === "string");
}

/** Puts the agents' decisions together. Whatever a selector wrote, the places are real, known and distinct. */
export function report(
  scene: Scene,
  board: Blackboard,
  run: { id: string; topology: string; steps: Step[] },
): Prediction {
  const { query, view } = scene;
  const listed = new Map<string, PredictedPlace>();
  for (const { id, probability, reasons } of board.ranking?.places ?? []) {
    const place = view.place(id);
    if (place && !listed.has(id)) listed.set(id, { id, ...detailsOf(place), probability, reasons });
  }
  const places = [...listed.values()].slice(0, query.top);
  const { fromHistory: _, ...intention } = board.intent ?? impliedIntention(places, scene);
  const historyLength = view.visitsBy(query.user).length;
  return {
    id: run.id,
    user: query.user,
    at: query.atMs === null ? null : formatInstant(query.atMs),
    offsetMin: query.offsetMin,
    topology: run.topology,
    onlyNew: query.onlyNew,
    historyLength,
    intention: { ...intention, categories: intention.categories.slice(0, CATEGORIES_SHOWN) },
    plan: board.plan?.categories.slice(0, CATEGORIES_SHOWN) ?? [],
    places,
    elsewhereProbability: leftOver(places),
    lessons: [
      ...(board.intent?.note?.lessons ?? []),
      ...(board.plan?.lessons ?? []),
      ...(board.ranking?.lessons ?? []),
    ],
    steps: run.steps,
    notices: [
      ...(board.ranking ? [] : ["Every step that ranks places was skipped."]),
      ...(query.note && !board.intent?.note ? ["No agent read the note."] : []),
      ...noticesFor(scene, historyLength),
      ...new Set(run.steps.flatMap(({ notice }) => notice ?? [])),
    ],
  };
}
