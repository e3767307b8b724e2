import type { Agent } from "../agents/agent.ts";
import { BASELINES } from "../agents/baselines/counting.ts";
import { vote } from "../agents/baselines/vote.ts";
import { AGENTS } from "../agents/index.ts";
import { sidSelector } from "../agents/sid-selector.ts";
import type { Slot } from "../src/domain/blackboard.ts";
import { stateSchema } from "./state.ts";

/** The part of a topology that says who runs when. */
export interface Wiring {
  steps: string[];
  parallel: string[][];
  loop: { from: string; to: string } | null;
  agents: readonly Agent[];
}

export const OPEN = "open";
export const REPORT = "report";

const NAMEABLE = [...AGENTS, sidSelector, ...BASELINES, vote];

export function findAgent({ agents }: Pick<Wiring, "agents">, name: string): Agent | undefined {
  return [...agents, ...NAMEABLE].find((agent) => agent.name === name);
}

/** The steps in order, with those that run at once grouped. */
export function stagesOf({ steps, parallel }: Wiring): string[][] {
  const stages: string[][] = [];
  for (const name of steps) {
    const open = stages.at(-1);
    if (open && parallel.some((group) => group.includes(name) && group.includes(open[0]!))) open.push(name);
    else stages.push([name]);
  }
  return stages;
}

/** Whether several selectors run in this stage, so that each casts a ballot in place of a ranking. */
export function isPoll(stage: Agent[]): boolean {
  return stage.filter(({ writes }) => writes.includes("ranking")).length > 1;
}

function* namingFaults(wiring: Wiring): Generator<string> {
  const { steps, parallel, agents } = wiring;
  for (const [at, name] of steps.entries()) {
    if (!findAgent(wiring, name)) {
      yield `there is no agent named "${name}", only ${[...agents, ...NAMEABLE].map((known) => known.name).join(", ")}`;
    }
    if (steps.indexOf(name) < at) yield `"${name}" is in the steps twice: go back with "loop", which is bounded`;
    if (name === OPEN || name === REPORT || name in stateSchema.shape || !/^[\p{L}\d][\p{L}\d _.-]*$/u.test(name)) {
      yield `"${name}" cannot name an agent: it is reserved, or has more than letters, digits, spaces and . _ -`;
    }
  }
  const stages = stagesOf(wiring);
  for (const group of parallel) {
    if (!stages.some((stage) => stage.length === group.length && group.every((name) => stage.includes(name)))) {
      yield `the parallel group ${group.join(", ")} must be neighbours in the steps, and in no other group`;
    }
  }
}

function* flowFaults(stages: Agent[][]): Generator<string> {
  const written = new Set<Slot>();
  let uncounted: Agent[] | undefined;
  for (const stage of stages) {
    const writers = new Map<Slot, string>();
    for (const { name, needs, uses, writes } of stage) {
      for (const slot of needs.filter((needed) => !written.has(needed))) {
        yield `"${name}" needs "${slot}", which no agent before it writes`;
      }
      if (writes.includes("ranking") && [...needs, ...uses].includes("notes")) uncounted = undefined;
      for (const declared of writes) {
        const slot = declared === "ranking" && isPoll(stage) ? "notes" : declared;
        const rival = writers.get(slot);
        if (rival && slot !== "notes")
          yield `"${rival}" and "${name}" both write "${slot}", so they cannot be parallel`;
        writers.set(slot, name);
      }
    }
    if (isPoll(stage)) uncounted = stage;
    for (const slot of writers.keys()) written.add(slot);
  }
  if (uncounted)
    yield `${uncounted.map(({ name }) => `"${name}"`).join(" and ")} rank in parallel: add "vote" after them`;
  else if (!written.has("ranking")) yield `no agent writes "ranking"`;
}

function* loopFaults(stages: Agent[][], loop: NonNullable<Wiring["loop"]>): Generator<string> {
  const subject = `the loop from "${loop.from}" to "${loop.to}"`;
  const stageOf = (wanted: string) => stages.findIndex((stage) => stage.some(({ name }) => name === wanted));
  const [from, to] = [stageOf(loop.from), stageOf(loop.to)];
  if (from < 0 || to < 0) yield `${subject} names an agent that is not in the steps`;
  else if (to >= from) yield `${subject} must go back to an earlier step`;
  else if (stages[from]!.length > 1) yield `${subject} cannot start inside a parallel group`;
  else if (!stages[from]![0]!.writes.includes("critique")) {
    yield `${subject} is unbounded, because "${loop.from}" writes no "critique" that could end it`;
  }
}

/** What would go wrong if this wiring ran, judged by what each agent reads and writes. */
export function wiringFaults(wiring: Wiring): string[] {
  const misnamed = [...namingFaults(wiring)];
  if (misnamed.length > 0) return misnamed;
  const stages = stagesOf(wiring).map((stage) => stage.map((name) => findAgent(wiring, name)!));
  return [...flowFaults(stages), ...(wiring.loop ? loopFaults(stages, wiring.loop) : [])];
}
