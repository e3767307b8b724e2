import { z } from "zod";
import { type Action, critiquePrompt } from "../../prompts/critique.ts";
import { activityLessonPrompt, locationLessonPrompt } from "../../prompts/zhmf.ts";
import type { Critique, Ranking } from "../../src/domain/decisions.ts";
import { formatPercent } from "../../src/domain/wording.ts";
import { calledCategories, fitsNote } from "../../src/notes/reading.ts";
import { POOL_SIZES } from "../../src/ranker/pool.ts";
import { type Board, defineAgent, type Turn } from "../agent.ts";
import { modelSays, occasionOf, possiblePeers, withPlaces } from "../prompt-evidence.ts";
import { memoryOptions } from "../recall.ts";
import { learning } from "./lessons.ts";

/** How many places and planned categories a model reviews. */
const SHOWN = 5;

const options = z.object({
  critique: z
    .strictObject({
      retries: z.int().min(0).max(4).default(2).describe("How often a ranking may be sent back."),
      outsidePool: z.number().min(0).max(1).default(0.6).describe("Above this chance of no candidate, widen the pool."),
    })
    .prefault({}),
  memory: memoryOptions,
});

type ReflectorTurn = Turn<
  Board<"profile" | "intent" | "plan" | "candidates" | "critique", "ranking">,
  z.output<typeof options>
>;
type Remedy = Pick<Critique, "reason" | "widePool" | "focus">;

interface Review {
  attempts: number;
  best: Ranking;
  /** Not once the retries are spent, nor where somebody has changed the planner's candidates, which a search would undo. */
  maySearch: boolean;
}

/** The category that the note asks for outright, if none of a ranking's leaders fits the note. */
function missingFrom({ places }: Ranking, { scene, board }: ReflectorTurn): string | undefined {
  const note = board.intent?.note;
  const leaders = withPlaces(scene, places.slice(0, SHOWN));
  return !note?.certainty || leaders.some(({ place }) => fitsNote(note, place)) ? undefined : calledCategories(note)[0];
}

/** The better attempt fits the note, or meets more of the plan, or failing that leaves less probability unplaced. */
function isBetter(attempt: Ranking, other: Ranking, turn: ReflectorTurn): boolean {
  const faults = (ranking: Ranking) =>
    (missingFrom(ranking, turn) ? 100 : 0) + ranking.unmet.length + ranking.outsidePool;
  return faults(attempt) < faults(other);
}

function review(turn: ReflectorTurn): Review {
  const { plan, candidates, ranking, critique } = turn.board;
  const attempts = (critique?.attempts ?? 0) + 1;
  const best = critique?.best && !isBetter(ranking, critique.best, turn) ? critique.best : ranking;
  const isChosen = plan?.search !== undefined && plan.search.found !== candidates?.length;
  return { attempts, best, maySearch: attempts <= turn.options.critique.retries && !isChosen };
}

/** A search for candidates that could improve the ranking and has not been tried. */
function remedyFor(turn: ReflectorTurn): Remedy | undefined {
  const {
    board: { ranking, critique },
    options,
    scene,
  } = turn;
  const { widePool = false, focus = null } = critique ?? {};
  const missing = widePool ? undefined : missingFrom(ranking, turn);
  if (missing)
    return { reason: `None of the leaders fits the note, which calls for ${missing}.`, widePool: true, focus: missing };
  const unmet = ranking.unmet.find((category) => category !== focus);
  if (unmet) return { reason: `The pool holds no place for the planned ${unmet}.`, widePool: true, focus: unmet };
  const canWiden = !widePool && !scene.query.onlyNew && ranking.poolSize >= POOL_SIZES.usual.total;
  if (!canWiden || ranking.outsidePool <= options.critique.outsidePool) return undefined;
  return {
    reason: `${formatPercent(ranking.outsidePool)} of the probability lies outside the pool.`,
    widePool: true,
    focus,
  };
}

function conclude({ attempts, best }: Review, remedy: Remedy | undefined, { board }: ReflectorTurn) {
  if (remedy) return { critique: { verdict: "retry", attempts, best, ...remedy } satisfies Critique };
  const { widePool = false, focus = null } = board.critique ?? {};
  const kept = attempts > 1 ? `Kept the best of ${attempts} attempts: its` : "The";
  const reason = `${kept} pool holds ${formatPercent(1 - best.outsidePool)} of the probability.`;
  const critique: Critique = { verdict: "accept", reason, attempts, widePool, focus, best: null };
  return best === board.ranking ? { critique } : { critique, ranking: best };
}

export const reflector = defineAgent({
  name: "reflector",
  description:
    "Accepts a ranking or sends it back for other candidates, and after a miss writes lessons (ZHMF eq. 4-6).",
  needs: ["ranking"],
  uses: ["profile", "intent", "plan", "candidates", "critique"],
  writes: ["critique", "ranking"],
  options,
  sharesOptions: true,
  prompts: [critiquePrompt, activityLessonPrompt, locationLessonPrompt],
  gather: review,
  local: (review, turn) => conclude(review, review.maySearch ? remedyFor(turn) : undefined, turn),
  async llm(review, turn) {
    const { scene, board, chat } = turn;
    const { widePool = false, focus = null } = board.critique ?? {};
    const planned = (board.plan ?? board.intent)?.categories.slice(0, SHOWN) ?? [];
    const actions: Action[] = [
      { kind: "accept" },
      ...(widePool || scene.query.onlyNew ? [] : [{ kind: "widen" as const }]),
      ...planned.flatMap(({ category }) => (category === focus ? [] : [{ kind: "focus" as const, category }])),
    ];
    if (!review.maySearch || actions.length < 2) return undefined;
    const { places, outsidePool } = board.ranking;
    const leaders = withPlaces(scene, places.slice(0, SHOWN));
    const evidence = {
      ...occasionOf(scene, 0),
      intention: board.intent?.summary,
      planned,
      leaders,
      outsidePool,
      actions,
    };
    const { action, reason } = await chat.ask(critiquePrompt, evidence, {
      others: possiblePeers(scene, board.profile),
    });
    const remedy = {
      reason: modelSays(reason),
      widePool: true,
      focus: action.kind === "focus" ? action.category : focus,
    };
    return conclude(review, action.kind === "accept" ? undefined : remedy, turn);
  },
  learn: learning,
});
