import { z } from "zod";
import type { Ranking } from "../../src/domain/decisions.ts";
import type { Place } from "../../src/domain/view.ts";
import { sidUseSchema } from "../../src/sid/options.ts";
import { plannerOptions } from "../activity-planner/options.ts";
import type { Board, Turn, WithChat } from "../agent.ts";
import { poolOptionsSchema } from "../intent-poi/pool.ts";
import { memoryOptions } from "../recall.ts";

export const hybridOptions = z
  .strictObject({
    unsure: z
      .number()
      .min(0)
      .max(1)
      .default(0.5)
      .describe("Ask when the runner-up has this share of the leader's chance."),
    candidates: z.int().min(2).max(20).default(12).describe("How many of the local leaders the model sees."),
  })
  .prefault({});

/** Whether the hybrid engine should ask about a ranking. */
export function isUnsure({ places: [first, second] }: Ranking, { unsure }: z.output<typeof hybridOptions>): boolean {
  return first !== undefined && second !== undefined && second.probability >= unsure * first.probability;
}

export const selectorOptions = z.object({
  selector: z
    .strictObject({
      method: z.enum(["intent-poi", "zhmf"]).default("intent-poi").describe("Whose prompt the llm engine uses."),
      ranked: z.int().min(1).max(100).default(10).describe("T: how many places a model ranks."),
      profile: z.boolean().default(true).describe("Whether the model is shown the profile."),
    })
    .prefault({}),
  hybrid: hybridOptions,
  pool: poolOptionsSchema.prefault({}),
  planner: plannerOptions,
  memory: memoryOptions,
  sid: sidUseSchema.prefault({}),
});

export type SelectorTurn = Turn<
  Board<"profile" | "intent" | "plan" | "candidates" | "critique">,
  z.output<typeof selectorOptions>
>;

/** A paper's way to have a model rank the candidates. */
export type RankingMethod = (
  question: { candidates: Place[]; planned: string[]; lessons: string[] },
  turn: WithChat<SelectorTurn>,
) => Promise<{ id: string; reason?: string }[]>;
