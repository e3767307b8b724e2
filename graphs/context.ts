import { z } from "zod";
import type { Mentions } from "../agents/agent-chat.ts";
import { choicesSchema, type Settings } from "../agents/settings.ts";
import { merged } from "../src/collections/records.ts";
import { engineSchema } from "../src/domain/decisions.ts";
import type { Query } from "../src/domain/query.ts";
import type { Emit } from "../src/domain/trace.ts";
import { groupsOf, promptsSchemaOf } from "./options.ts";
import type { AgentStep } from "./steps.ts";

/** What a run's context may hold: settings that win over the topology's, and what its caller hands in. */
export type RunContext = Settings & {
  /** The input, if the caller has already resolved it. */
  resolved?: Query | undefined;
  /** Hears the agents' events in place of LangGraph's stream, which costs far more than a call. */
  onEvent?: Emit | undefined;
  mentions?: Mentions | undefined;
  /** Which sample of a nested topology this is. */
  sample?: number | undefined;
};

/** Studio shows a prompt on its node only if it is a text field at the top of the context. */
const PROMPT_FIELD = "_prompt";

/** The settings in a context, or undefined where it holds none. */
export function settingsIn(context: RunContext = {}): Settings | undefined {
  const { resolved: _, onEvent: __, mentions: ___, sample: ____, ...settings } = context;
  const given = Object.entries(settings);
  if (given.length === 0) return undefined;
  const worded = given.filter(([field, text]) => field.endsWith(PROMPT_FIELD) && text);
  const prompts = Object.fromEntries(
    worded.map(([field, system]) => [field.slice(0, -PROMPT_FIELD.length), { system }]),
  );
  return merged({ prompts }, settings) as Settings;
}

/** The same fields, all optional. Studio would send a default back as a choice, so the value is only described. */
function optionalField(schema: z.ZodType, value: unknown): z.ZodType {
  let inner = schema;
  while (inner instanceof z.ZodDefault || inner instanceof z.ZodPrefault || inner instanceof z.ZodOptional) {
    inner = inner.unwrap() as z.ZodType;
  }
  if (inner instanceof z.ZodObject) return z.strictObject(optionalFields(inner.shape, value)).optional();
  const usual = value === undefined ? "" : `Unless set: ${JSON.stringify(value)}.`;
  return inner.optional().describe(`${schema.description ?? ""} ${usual}`.trim());
}

function optionalFields(shape: Record<string, z.ZodType>, values: unknown): Record<string, z.ZodType> {
  const fields = Object.entries(shape).map(([name, field]) => [
    name,
    optionalField(field, Reflect.get(Object(values), name)),
  ]);
  return Object.fromEntries(fields);
}

/** What an assistant, or any run, can set for these steps. It has no field for a server or a key. */
export function contextSchemaOf(steps: AgentStep[]): z.ZodObject {
  const promptFields = steps.flatMap(({ agent, layers }) =>
    agent.prompts.map(({ name, instructions }) => {
      const asking = steps.filter((step) => step.agent.prompts.some((prompt) => prompt.name === name));
      const meta = {
        description: `The instructions of the "${name}" prompt.`,
        default: layers.topology.prompts?.[name]?.system ?? instructions,
        langgraph_type: "prompt",
        langgraph_nodes: asking.map(({ id }) => id),
      };
      return [name + PROMPT_FIELD, z.string().optional().meta(meta)];
    }),
  );
  const groups = steps.map(({ agent, layers }) => optionalFields(groupsOf(agent), layers.topology));
  return z.object({
    ...choicesSchema.shape,
    engines: z.record(z.string(), engineSchema).optional().describe("An engine for some agents or steps."),
    models: z.record(z.string(), z.string()).optional().describe("A chat model for some agents or steps."),
    prompts: promptsSchemaOf(steps.map(({ agent }) => agent)).optional(),
    ...Object.fromEntries(promptFields),
    ...Object.assign({}, ...groups),
  });
}
