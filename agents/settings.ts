import { z } from "zod";
import type { PromptOverride } from "../prompts/define.ts";
import { type ChatModel, chatModelSchema, modelName, type Sampling, samplingSchema } from "../src/chat/model.ts";
import { changesTo, merged, picked } from "../src/collections/records.ts";
import { type Engine, engineSchema } from "../src/domain/decisions.ts";
import { parseInput } from "../src/domain/errors.ts";
import type { Agent } from "./agent.ts";

export const DEFAULT_ENGINE: Engine = "hybrid";

/** What can be chosen for a topology, a run or a step alike, whatever its agents. */
export const choicesSchema = z.object({
  engine: engineSchema.optional().describe("How agents decide once a model is named."),
  model: chatModelSchema.optional().describe("The chat model."),
  ...samplingSchema.shape,
});

/** The choices, rewordings by prompt, and agents' options. */
export type Settings = z.output<typeof choicesSchema> & {
  engines?: Record<string, Engine>;
  models?: Record<string, ChatModel>;
  prompts?: Record<string, PromptOverride | undefined>;
  [option: string]: unknown;
};

/** Where a step's settings come from. Each layer wins over those before it. */
export interface Layers {
  topology: Settings;
  /** From the run's context. */
  run?: Settings;
  /** The options of the nested topologies' steps around it. */
  enclosing?: Settings;
  /** Its own, where the agent's options are flat. */
  step?: Settings;
}

export const CHOICE_NAMES = [...Object.keys(choicesSchema.shape), "prompts"];

/** All that one step is set to. */
export interface StepSettings {
  options: Record<string, unknown>;
  prompts: NonNullable<Settings["prompts"]>;
  sampling: Sampling;
  model: ChatModel | undefined;
  /** The topology's engine for it, and the one asked for by a user who chooses `usual` for everything. */
  engineWith(usual?: Engine): Engine;
}

/** The entry for the first of a step's names that has one. */
export function entryFor<Value>(table: Record<string, Value> = {}, names: string[]): Value | undefined {
  return names.flatMap((name) => (Object.hasOwn(table, name) ? [table[name]] : []))[0];
}

/** `names` are those by which `engines` and `models` may know the step, the most particular first. */
export function settingsOf(agent: Agent, names: string[], layers: Layers): StepSettings {
  const { topology, run = {}, enclosing = {}, step = {} } = layers;
  const common = [run, enclosing].reduce(merged, topology);
  const all = merged(common, picked(step, CHOICE_NAMES));
  const given = agent.sharesOptions ? picked(common, Object.keys(agent.options.shape)) : (common[agent.name] ?? {});
  const own = Object.fromEntries(Object.entries(step).filter(([name]) => !CHOICE_NAMES.includes(name)));
  return {
    options: parseInput(agent.options, merged(given, own), `The configuration of "${names[0]}"`, "invalid-topology"),
    prompts: picked(
      all.prompts ?? {},
      agent.prompts.map(({ name }) => name),
    ),
    sampling: picked(all, Object.keys(samplingSchema.shape)),
    model: step.model ?? enclosing.model ?? entryFor(all.models, names) ?? all.model,
    engineWith(usual) {
      const chosen = run.engine ?? usual;
      const fixed = chosen === "local" ? chosen : (step.engine ?? enclosing.engine);
      const { engine = DEFAULT_ENGINE } = topology;
      return fixed ?? (engine === "local" ? engine : (entryFor(all.engines, names) ?? chosen ?? engine));
    },
  };
}

/** The same as a step's options in plain JSON, less what is the default. It is all that `learn` needs later. */
export function portableSettings(agent: Agent, { options, prompts, sampling, model, engineWith }: StepSettings) {
  const defaults = { ...agent.options.safeParse({}).data, engine: DEFAULT_ENGINE, prompts: {} };
  const named = typeof model === "string" ? { model: modelName(model) } : {};
  return changesTo(defaults, { ...options, ...sampling, ...named, prompts, engine: engineWith() });
}
