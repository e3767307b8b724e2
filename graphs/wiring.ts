import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { slotsReadBy } from "./conditions.ts";
import { stateSchema } from "./state.ts";
import { findAgent, type Step, stagesOf } from "./steps.ts";
import { idOf, type Topology } from "./topology-schema.ts";

export const OPEN = "open";
export const REPORT = "report";

/** What is wrong with the names in a topology, whose own agents are these. */
export function* namingFaults({ steps, parallel, agents, graph }: Topology, own: Agent[]): Generator<string> {
  if (graph && steps.length > 0) yield `a hand-wired graph has no "steps"`;
  const ids = steps.map(idOf);
  const reserved = [OPEN, REPORT, ...Object.keys(stateSchema.shape), ...own.flatMap(({ slots }) => Object.keys(slots))];
  for (const [at, step] of steps.entries()) {
    const { agent, topology } = typeof step === "string" ? { agent: step, topology: undefined } : step;
    const id = ids[at]!;
    if (agent !== undefined && !findAgent(agents, agent)) {
      yield `there is no agent named "${agent}", only ${[...agents, ...AGENTS].map(({ name }) => name).join(", ")}`;
    }
    if (typeof topology === "object" && topology.graph) yield `"${id}" is a hand-wired graph, which cannot be a step`;
    if (ids.indexOf(id) < at) yield `"${id}" is in the steps twice: give each an "id", or go back with "loop"`;
    if (reserved.includes(id) || !/^[\p{L}\d][\p{L}\d _.-]*$/u.test(id)) {
      yield `"${id}" cannot be a step's id: it is reserved, or has more than letters, digits, spaces and . _ -`;
    }
  }
  const stages = stagesOf(
    ids.map((id) => ({ id })),
    parallel,
  );
  for (const group of parallel) {
    if (!stages.some((stage) => stage.length === group.length && stage.every(({ id }) => group.includes(id)))) {
      yield `the parallel group ${group.join(", ")} must be neighbours in the steps, and in no other group`;
    }
  }
}

function* flowFaults(stages: Step[][]): Generator<string> {
  const written = new Set<string>(["notes"]);
  let uncounted: Step[] = [];
  for (const stage of stages) {
    const writers = new Map<string, string>();
    for (const { id, needs, writes, when, samples, votes } of stage) {
      for (const slot of new Set([...needs, ...slotsReadBy(when)])) {
        if (!written.has(slot)) yield `"${id}" needs "${slot}", which no agent before it writes`;
      }
      if (needs.includes("ballots") && writes.includes("ranking")) uncounted = [];
      const alone = writes.filter((slot) => slot !== "notes" && !(slot === "ranking" && votes));
      if (samples > 1 && (alone.length > 0 || !writes.includes("ranking"))) {
        yield `"${id}" cannot have samples, which are rankings for a vote: it writes ${writes.join(", ")}`;
      }
      for (const slot of alone) {
        if (writers.has(slot))
          yield `"${writers.get(slot)}" and "${id}" both write "${slot}", so they cannot be parallel`;
        writers.set(slot, id);
      }
    }
    uncounted.push(...stage.filter(({ votes }) => votes));
    for (const slot of writers.keys()) written.add(slot);
    if (stage.some(({ writes }) => writes.includes("ranking"))) written.add("ballots");
  }
  if (uncounted.length > 0) {
    yield `the rankings of ${uncounted.map(({ id }) => `"${id}"`).join(" and ")} are never counted: add "vote" after them`;
  } else if (!written.has("ranking")) yield `no agent writes "ranking"`;
}

/** Whether a step's critique says when the loop ends. */
export const isCritic = (step: Step): boolean => "agent" in step && step.writes.includes("critique");

function* loopFaults(stages: Step[][], loop: NonNullable<Topology["loop"]>): Generator<string> {
  const subject = `the loop from "${loop.from}" to "${loop.to}"`;
  const stageOf = (wanted: string) => stages.findIndex((stage) => stage.some(({ id }) => id === wanted));
  const [from, to] = [stageOf(loop.from), stageOf(loop.to)];
  if (from < 0 || to < 0) yield `${subject} names a step that is not there`;
  else if (to > from) yield `${subject} must go back to an earlier step`;
  else if (loop.rounds === undefined && !isCritic(stages[from]!.find(({ id }) => id === loop.from)!)) {
    yield `${subject} is unbounded: give it "rounds", or end it at an agent that writes "critique"`;
  }
}

/** What would go wrong if these steps ran, judged by what each reads and writes. */
export function* wiringFaults({ parallel, loop }: Topology, steps: Step[]): Generator<string> {
  const stages = stagesOf(steps, parallel);
  yield* flowFaults(stages);
  if (loop) yield* loopFaults(stages, loop);
}
