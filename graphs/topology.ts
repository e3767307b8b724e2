import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { agentOptionsSchema } from "../agents/options.ts";
import type { Slot } from "../src/core/blackboard.ts";
import { parseInput } from "../src/core/errors.ts";

const topologySchema = agentOptionsSchema
  .extend({
    name: z.string().min(1),
    description: z.string().default(""),
    steps: z.array(z.string()).min(1).describe("Agents by name, in the order in which they run."),
    loop: z
      .strictObject({ from: z.string(), to: z.string() })
      .nullable()
      .default(null)
      .describe("Where a critique sends the run back. `critique.retries` bounds it."),
    agents: z.array(z.custom<Agent>()).default([]).describe("Agents of your own, which `steps` can name."),
  })
  .superRefine((topology, context) => {
    const written = new Set<Slot>();
    for (const name of topology.steps) {
      const agent = findAgent(topology, name);
      const missing = agent?.needs.find((slot) => !written.has(slot));
      if (!agent) context.addIssue(`there is no agent named "${name}"`);
      if (missing) context.addIssue(`"${name}" needs "${missing}", which no agent before it writes`);
      for (const slot of agent?.writes ?? []) written.add(slot);
    }
    if (!written.has("ranking")) context.addIssue(`no agent writes "ranking"`);
  });

export type Topology = z.output<typeof topologySchema>;
export type TopologyInput = z.input<typeof topologySchema>;

export function findAgent({ agents }: { agents: readonly Agent[] }, name: string): Agent | undefined {
  return [...agents, ...AGENTS].find((agent) => agent.name === name);
}

/**
 * Validates a topology against what each of its agents reads and writes, and fills in the default options.
 *
 * @example
 * const direct = defineTopology({ name: "direct", steps: ["intention", "location-selector"] });
 */
export function defineTopology(input: TopologyInput): Topology {
  return parseInput(topologySchema, input, `The topology "${input.name}"`, "invalid-topology");
}
