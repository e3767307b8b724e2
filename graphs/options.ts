import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { AGENTS, type SharedOptions } from "../agents/index.ts";
import { choicesSchema, DEFAULT_ENGINE } from "../agents/settings.ts";
import type { PromptOverride } from "../prompts/define.ts";
import { chatModelSchema } from "../src/chat/model.ts";
import { engineSchema } from "../src/domain/decisions.ts";

const commonSchema = choicesSchema.extend({
  engine: engineSchema
    .default(DEFAULT_ENGINE)
    .describe("The engine once a model is named. Users can choose another, unless this is local."),
  engines: z.record(z.string(), engineSchema).default({}).describe("A fixed engine for some agents or steps."),
  models: z.record(z.string(), chatModelSchema).default({}).describe("A chat model for some agents or steps."),
});

type Prompts = { prompts: Record<string, PromptOverride | undefined> };
/** What a topology sets for its agents. One that does not share its options has them under its name. */
export type TopologyOptions = z.output<typeof commonSchema> & Prompts & SharedOptions["output"];
export type TopologyOptionsInput = z.input<typeof commonSchema> & Partial<Prompts> & SharedOptions["input"];

/** The groups that an agent's options take up at a topology's top level. */
export function groupsOf({ name, options, sharesOptions }: Agent): Record<string, z.ZodType> {
  if (sharesOptions) return options.shape;
  return Object.keys(options.shape).length > 0 ? { [name]: options } : {};
}

export function promptsSchemaOf(agents: readonly Agent[]) {
  const prompts = agents.flatMap(({ prompts }) => prompts);
  return z.strictObject(
    Object.fromEntries(prompts.map(({ name, overrideSchema }) => [name, overrideSchema.optional()])),
  );
}

/** A step may complete these, so only their names are checked here. */
const namesOnly = ({ shape }: z.ZodObject) =>
  z.strictObject(Object.fromEntries(Object.keys(shape).map((name) => [name, z.unknown().optional()]))).optional();

function schemaFor(agents: readonly Agent[]): z.ZodObject {
  const groups = agents.flatMap((agent) =>
    Object.entries(groupsOf(agent)).map(([name, group]) => [
      name,
      agent.sharesOptions ? group : namesOnly(agent.options),
    ]),
  );
  return z.strictObject({
    ...commonSchema.shape,
    ...Object.fromEntries(groups),
    prompts: promptsSchemaOf(agents).prefault({}),
  });
}

const builtInSchema = schemaFor(AGENTS);
export const DEFAULT_OPTIONS = builtInSchema.parse({}) as TopologyOptions;

/** Every option that some known agent declares, whether or not a step names that agent. */
export function optionsSchemaWith(own: readonly Agent[]): z.ZodObject {
  return own.length === 0 ? builtInSchema : schemaFor([...AGENTS, ...own]);
}
