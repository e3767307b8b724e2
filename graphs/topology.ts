import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { agentOptionsSchema } from "../agents/options.ts";
import { parseInput, WhitherError } from "../src/domain/errors.ts";
import { wiringFaults } from "./wiring.ts";

export { findAgent } from "./wiring.ts";

const isAgent = (value: unknown) =>
  isRecord(value) && typeof value.local === "function" && [value.needs, value.uses, value.writes].every(Array.isArray);

const topologySchema = agentOptionsSchema
  .extend({
    name: z.string().min(1).max(200),
    description: z.string().default(""),
    steps: z.array(z.string()).min(1).describe("Agents by name, in the order in which they run."),
    parallel: z
      .array(z.array(z.string()).min(2))
      .default([])
      .describe("Groups of neighbouring steps that run at once."),
    loop: z
      .strictObject({ from: z.string(), to: z.string() })
      .nullable()
      .default(null)
      .describe("Where a critique sends the run back. `critique.retries` bounds it."),
    fit: z.boolean().default(true).describe("False if no agent uses the local engine, so `eval` need not fit it."),
    agents: z
      .array(z.custom<Agent>(isAgent, "expected an agent made by defineAgent, in a TypeScript file"))
      .default([])
      .describe("Agents of your own, which `steps` can name."),
  })
  .superRefine((topology, context) => {
    for (const fault of wiringFaults(topology)) context.addIssue(fault);
  });

export type Topology = z.output<typeof topologySchema>;
type Fields = z.input<typeof topologySchema>;

export type TopologyInput =
  | Fields
  | (Partial<Fields> & {
      name: string;
      /** Whatever is left unsaid comes from this one. Options merge key by key. */
      extends: Topology;
      /** Steps of the extended topology to leave out, with any loop that they are an end of. */
      without?: string[];
    });

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Records merge key by key; anything else is replaced. */
export function merged(base: unknown, change: unknown): unknown {
  if (!isRecord(base) || !isRecord(change)) return change === undefined ? base : change;
  const keys = [...new Set([...Object.keys(base), ...Object.keys(change)])];
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], change[key])]));
}

function flattened(input: TopologyInput, subject: string): unknown {
  if (!("extends" in input)) return input;
  const { extends: base, without: given, ...change } = input;
  const cut = z.object({
    extends: z.custom(isRecord, 'expected a topology, such as topologyOf("full")'),
    without: z.array(z.enum(base?.steps ?? [])).default([]),
    steps: z.array(z.string()).optional(),
    agents: z.array(z.unknown()).default([]),
  });
  const { without, steps = base.steps, agents } = parseInput(cut, input, subject, "invalid-topology");
  const stays = (name: string) => steps.includes(name) && !without.includes(name);
  const inherited = {
    ...base,
    description: `Extends ${base.name}${without.length > 0 ? `, without ${without.join(", ")}` : ""}.`,
    parallel: base.parallel.map((group) => group.filter(stays)).filter((group) => group.length > 1),
    loop: base.loop && stays(base.loop.from) && stays(base.loop.to) ? base.loop : null,
  };
  return merged(inherited, { ...change, steps: steps.filter(stays), agents: [...agents, ...base.agents] });
}

/**
 * Validates a topology against what each of its agents reads and writes, and fills in the default options.
 *
 * @example
 * const direct = defineTopology({ name: "direct", steps: ["intention", "location-selector"] });
 * const hasty = defineTopology({ name: "hasty", extends: topologyOf("full"), without: ["reflector"] });
 */
export function defineTopology(input: TopologyInput): Topology {
  const subject = input.name === undefined ? "The topology" : `The topology "${input.name}"`;
  const fields = flattened(input, subject) as Fields;
  const { loop, critique } = fields;
  if (loop && critique?.retries !== undefined && !Number.isFinite(critique.retries)) {
    const cause = `${subject} is not valid (the loop from "${loop.from}" to "${loop.to}" is unbounded).`;
    throw new WhitherError("invalid-topology", cause, 'Set "critique.retries" to a whole number.');
  }
  return parseInput(topologySchema, fields, subject, "invalid-topology");
}
