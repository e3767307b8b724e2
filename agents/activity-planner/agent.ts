import { z } from "zod";
import { activityPrompt } from "../../prompts/zhmf.ts";
import type { Plan } from "../../src/domain/decisions.ts";
import { candidatesFor } from "../../src/notes/candidates.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import { localModelOf } from "../../src/ranker/local-model.ts";
import { correctPlan, usualExpectation } from "../../src/ranker/plan.ts";
import { buildPool, POOL_SIZES } from "../../src/ranker/pool.ts";
import { kinshipOf } from "../../src/sid/kinship.ts";
import { sidUseSchema } from "../../src/sid/options.ts";
import { type Board, defineAgent, type Turn } from "../agent.ts";
import { categoriesInModelOrder } from "../prompt-evidence.ts";
import { memoryOptions, recallLessons } from "../recall.ts";
import { askForCategories } from "../zhmf/plan.ts";
import { plannerOptions } from "./options.ts";

const options = z.object({ planner: plannerOptions, memory: memoryOptions, sid: sidUseSchema.prefault({}) });
type PlannerTurn = Turn<Board<"profile" | "intent" | "critique">, z.output<typeof options>>;

async function planLocally(turn: PlannerTurn): Promise<Plan> {
  const { scene, board, options } = turn;
  const lessons = await recallLessons("activity", turn);
  const { categories } = board.intent ?? usualExpectation(evidenceOf(scene));
  const weight = localModelOf(scene).lessonWeight.activity;
  return { categories: correctPlan(categories, lessons, weight, options.planner.categories), lessons };
}

/** The plan, and the places that could serve it. A note adds what it calls for, and a critique widens the search, or directs it. */
function withCandidates(plan: Plan, { scene, board: { profile, intent, critique }, options }: PlannerTurn) {
  const { onlyNew } = scene.query;
  const wide = onlyNew || (critique?.widePool ?? false);
  const noted = intent?.note ? candidatesFor(intent.note, scene, wide) : [];
  const kin = (options.sid.neighbours && kinshipOf(scene)?.neighbours) || [];
  const pool = buildPool(evidenceOf(scene), {
    profile,
    categories: plan.categories,
    onlyNew,
    wide,
    focus: critique?.focus,
    include: [...noted.slice(0, POOL_SIZES[wide ? "wide" : "usual"].total / 3), ...kin],
  });
  const search = { found: pool.length, critiques: critique?.attempts ?? 0 };
  return { plan: { ...plan, search }, candidates: pool.map(({ id }) => id) };
}

export const activityPlanner = defineAgent({
  name: "activity-planner",
  description: "Plans activity categories, corrected by activity lessons, and finds candidates for them (ZHMF eq. 1).",
  uses: ["profile", "intent", "critique"],
  writes: ["plan", "candidates"],
  options,
  sharesOptions: true,
  prompts: [activityPrompt],
  gather: planLocally,
  local: withCandidates,
  async llm(local, turn) {
    const picks = await askForCategories(local.lessons, turn);
    return picks && withCandidates({ ...local, categories: categoriesInModelOrder(picks, local.categories) }, turn);
  },
});
