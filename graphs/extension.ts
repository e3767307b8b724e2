import { z } from "zod";
import { isRecord, merged } from "../src/collections/records.ts";
import { parseInput } from "../src/domain/errors.ts";
import { idOf, type Topology, type TopologyInput } from "./topology-schema.ts";

type Change = Omit<Partial<TopologyInput>, "extends">;

/** A loop goes with its last step. If its first step goes, it starts at the next that stays. */
function loopAmong({ loop, steps }: Topology, stays: (id: string) => boolean): Topology["loop"] {
  if (!loop || !stays(loop.from)) return null;
  const ids = steps.map(idOf);
  const to = [loop.to, ...ids.slice(ids.indexOf(loop.to), ids.indexOf(loop.from))].find(stays);
  return to === undefined ? null : { ...loop, to };
}

function stepsOf(base: Topology, given: unknown): Topology["steps"] {
  if (!isRecord(given)) return (given as Topology["steps"] | undefined) ?? base.steps;
  return base.steps.map((step) => {
    const change = given[idOf(step)];
    return change === undefined ? step : merged(typeof step === "string" ? { agent: step } : step, change);
  });
}

/** A topology's fields with a change laid over them. What is left of its parallel groups and its loop stays. */
export function extended(base: Topology, input: Change, subject: string): Record<string, unknown> {
  const ids = z.enum(base.steps.map(idOf));
  const changeSchema = z.object({
    without: z.array(ids).default([]),
    steps: (isRecord(input.steps) ? z.partialRecord(ids, z.looseObject({})) : z.array(z.any())).optional(),
    agents: z.array(z.unknown()).default([]),
  });
  const { without, steps: given, agents } = parseInput(changeSchema, input, subject, "invalid-topology");
  const steps = stepsOf(base, given).filter((step) => !step || !without.includes(idOf(step)));
  const stays = (id: string) => steps.some((step) => step && idOf(step) === id);
  const inherited = {
    ...base,
    description: `Extends ${base.name}${without.length > 0 ? `, without ${without.join(", ")}` : ""}.`,
    parallel: base.parallel.map((group) => group.filter(stays)).filter((group) => group.length > 1),
    loop: loopAmong(base, stays),
  };
  const { without: _, ...change } = input;
  return merged(inherited, { ...change, steps, agents: [...new Set([...agents, ...base.agents])] });
}
