import { z } from "zod";
import type { PromptDefinition } from "../prompts/define.ts";
import type { Blackboard, Slot } from "../src/domain/blackboard.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import type { Prediction } from "../src/domain/prediction.ts";
import type { Scene } from "../src/domain/scene.ts";
import type { Visit } from "../src/domain/visit.ts";
import type { AgentChat } from "./agent-chat.ts";

/** Everything that an agent is given. The board holds the slots that it declares, and no others. */
export interface Turn<Board = unknown, Options = unknown> {
  scene: Scene;
  board: Readonly<Board>;
  options: Options;
  /** There when the user has named a chat or embedding model. */
  chat?: AgentChat | undefined;
}

export type WithChat<Given> = Given & { chat: AgentChat };

/** The board of an agent that uses some slots and needs others. */
export type Board<Uses extends keyof Slots, Needs extends keyof Slots = never, Slots = Blackboard> = {
  [Name in Uses]: Slots[Name];
} & { [Name in Needs]: NonNullable<Slots[Name]> };

/** Up to three ways to one result. The executor chooses among them. */
export interface Engines<Evidence, Given, Result> {
  /** Decides with no network. */
  local(evidence: Evidence, turn: Given): Result | Promise<Result>;
  /** Decides by `chat.ask`. If that fails, or this returns undefined, `local` decides. */
  llm?(evidence: Evidence, turn: WithChat<Given>): Promise<Result | undefined>;
  /** The same, starting from the local answer. */
  hybrid?(evidence: Evidence, turn: WithChat<Given>): Promise<Result | undefined>;
}

/** A prediction, and the visit that followed. */
export interface Outcome {
  prediction: Prediction;
  visit: Visit;
}

interface Conduct<Evidence, Given extends Turn, Result> extends Engines<Evidence, Given, Result> {
  /** Also the id of its step, unless the step has another. */
  name: string;
  description: string;
  gather?(turn: Given): Evidence | Promise<Evidence>;
  /** What the reader should know when `local` has decided. It replaces the note that a chat model was meant. */
  notice?(evidence: Evidence): string | undefined;
  /** Draws lessons from a prediction that it took part in. The scene is that prediction's, and the board is empty. */
  learn?: Engines<Outcome, Turn<unknown, Given["options"]>, Lesson[]>;
  /** What is wrong with its options in a topology whose steps have these ids. */
  faultsIn?(options: Given["options"], ids: string[]): string[];
}

interface Declarations<Needs, Uses, Writes, Options, Own> {
  /** Slots that an earlier step must write. Where that step was skipped, so is this one. */
  needs: readonly Needs[];
  /** Slots that it reads if they are there. */
  uses: readonly Uses[];
  writes: readonly Writes[];
  /** Slots beyond the blackboard's, as plain JSON. */
  slots: Own;
  options: Options;
  /** Its options are groups, which a topology sets at its top level for every agent that declares them. */
  sharesOptions: boolean;
  /** The prompts that it asks, so that a topology can reword them. */
  prompts: readonly PromptDefinition<never, unknown>[];
}

/** The one contract: gather evidence, then decide. */
export type Agent<Options extends z.ZodObject = z.ZodObject> = Conduct<unknown, Turn, Record<string, unknown>> &
  Declarations<string, string, string, Options, Record<string, z.ZodType>>;

type SlotsWith<Own> = Blackboard & { [Name in keyof Own]: z.output<Own[Name]> | null };
type Written<Slots, Writes extends keyof Slots> = { [Name in keyof Slots]?: Name extends Writes ? Slots[Name] : never };

const NO_OPTIONS = z.object({});

/**
 * Declares an agent. What it may read and write, and the type of its options, follow from the declaration.
 *
 * @example
 * const shortlist = defineAgent({
 *   name: "shortlist",
 *   description: "Keeps the first few places.",
 *   needs: ["ranking"],
 *   writes: ["ranking"],
 *   options: z.object({ count: z.int().default(3) }),
 *   local: (_, { board, options }) => ({ ranking: rankingOf(board.ranking.places.slice(0, options.count)) }),
 * });
 */
export function defineAgent<
  Evidence = undefined,
  Own extends Record<string, z.ZodType> = Record<never, never>,
  const Needs extends Slot | keyof Own = never,
  const Uses extends Slot | keyof Own = never,
  const Writes extends Exclude<Slot, "ballots"> | keyof Own = never,
  Options extends z.ZodObject = typeof NO_OPTIONS,
>(
  agent: Partial<Declarations<Needs, Uses, Writes, Options, Own>> &
    Conduct<
      Evidence,
      NoInfer<Turn<Board<Uses, Needs, SlotsWith<Own>>, z.output<Options>>>,
      NoInfer<Written<SlotsWith<Own>, Writes>>
    >,
): Agent<Options> {
  const defaults = {
    needs: [],
    uses: [],
    writes: [],
    slots: {},
    options: NO_OPTIONS,
    sharesOptions: false,
    prompts: [],
  };
  return { ...defaults, ...agent } as unknown as Agent<Options>;
}
