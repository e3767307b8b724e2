import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { z } from "zod";
import { ABLATIONS } from "../agents/ablations.ts";
import type { Agent } from "../agents/agent.ts";
import type { Services } from "../agents/executor.ts";
import type { Settings } from "../agents/settings.ts";
import { isRecord } from "../src/collections/records.ts";
import { boundedSignalsSchema, type Condition } from "./conditions.ts";
import type { TopologyOptions, TopologyOptionsInput } from "./options.ts";

export const MAX_SAMPLES = 32;
export const MAX_ROUNDS = 10;

/** Gives a `StateGraph` of your own, not yet compiled. */
export type GraphFactory = (services: Services) => {
  compile(options: { name?: string; description?: string; checkpointer?: BaseCheckpointSaver }): unknown;
};

export type StepObject<Nested = string | Topology> = {
  /** The node's name. The default is the agent's or the topology's. */
  id?: string;
  agent?: string;
  topology?: Nested;
  options?: Settings;
  when?: Condition;
  samples?: number;
};

const isAgent = (value: unknown) =>
  isRecord(value) && typeof value.local === "function" && [value.needs, value.prompts].every(Array.isArray);

/** Unlike a union, this reports what is wrong with the alternative that was meant. */
function unless<Value>(isExempt: (value: unknown) => boolean, schema: z.ZodType) {
  return z.custom<Value>().superRefine((value, context) => {
    const issues = isExempt(value) ? [] : (schema.safeParse(value).error?.issues ?? []);
    for (const { path, message } of issues) context.addIssue({ code: "custom", path, message });
  });
}

const stepObjectSchema = z
  .strictObject({
    id: z.string().optional(),
    agent: z.string().optional(),
    topology: z.unknown().optional(),
    options: z.record(z.string(), z.unknown()).optional(),
    when: unless((when) => typeof when === "function", boundedSignalsSchema).optional(),
    samples: z.int().min(1).max(MAX_SAMPLES).optional(),
  })
  .refine(({ agent, topology }) => (agent === undefined) !== (topology === undefined), 'give "agent" or "topology"');

const stepSchema = z
  .custom((step) => !isAgent(step), 'list the agent under "agents", and give its name here')
  .pipe(unless<unknown>((step) => typeof step === "string", stepObjectSchema));

/** The part of a topology that says who runs when. */
export const structureSchema = z.object({
  name: z.string().min(1).max(200),
  description: z.string().default(""),
  steps: z.array(stepSchema).max(100),
  parallel: z.array(z.array(z.string()).min(2)).default([]),
  loop: z
    .strictObject({ from: z.string(), to: z.string(), rounds: z.int().min(1).max(MAX_ROUNDS).optional() })
    .nullable()
    .default(null),
  ablation: z
    .enum(Object.keys(ABLATIONS) as (keyof typeof ABLATIONS)[])
    .nullable()
    .default(null),
  fit: z.boolean().default(true),
  agents: z.array(z.custom<Agent>(isAgent, "expected an agent made by defineAgent, in a TypeScript file")).default([]),
  graph: z.custom<GraphFactory>((value) => typeof value === "function", "expected a function").optional(),
});

type Structure = Omit<z.output<typeof structureSchema>, "steps">;

/** A topology that has been checked, with its default options filled in. A hand-wired one has a `graph` and no steps. */
export type Topology = Structure & TopologyOptions & { steps: (string | StepObject)[] };

/** A topology as it is written. The options of an agent of your own go under its name. */
export type TopologyInput = Partial<Structure> &
  TopologyOptionsInput & {
    name: string;
    /** With `extends`, this can also be changes to some steps, by id. */
    steps?: readonly (string | StepObject<string | TopologyInput>)[] | Record<string, StepObject>;
    /** Whatever is left unsaid comes from this one. Options merge key by key. */
    extends?: TopologyChoice;
    /** Steps of the extended topology to leave out. */
    without?: string[];
    [agent: string]: unknown;
  };

/** A built-in topology's name, a topology, or a hand-wired graph. */
export type TopologyChoice = string | Topology | GraphFactory;

export function idOf(step: string | StepObject): string {
  if (typeof step === "string") return step;
  return step.id ?? step.agent ?? (typeof step.topology === "object" ? step.topology.name : String(step.topology));
}

/** A topology's fields less its structure. */
export function optionsOf(topology: object): Settings {
  return Object.fromEntries(Object.entries(topology).filter(([field]) => !Object.hasOwn(structureSchema.shape, field)));
}
