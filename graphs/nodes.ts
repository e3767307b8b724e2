import { randomUUID } from "node:crypto";
import { type LangGraphRunnableConfig, Overwrite } from "@langchain/langgraph";
import type { Agent } from "../agents/agent.ts";
import { BALLOT_PREFIX } from "../agents/baselines/vote.ts";
import { execute, type Services } from "../agents/executor.ts";
import type { AgentOptions } from "../agents/options.ts";
import type { Ranking } from "../src/domain/decisions.ts";
import type { Query, QueryInput } from "../src/domain/query.ts";
import type { Emit } from "../src/domain/trace.ts";
import { report } from "./report.ts";
import type { State } from "./state.ts";

export type Update = { [Key in keyof State]?: State[Key] | Overwrite<State[Key]> };
export type Node = (state: State, config: LangGraphRunnableConfig & { context?: RunContext }) => Promise<Update>;

/** What a run's context may hold. None of it is checkpointed. */
export type RunContext = {
  /** The input, if the caller has already resolved it. */
  resolved?: Query;
  /** Hears the agents' events in place of LangGraph's stream, which costs far more than a call. */
  onEvent?: Emit | undefined;
  /** Hears of each ranking with its pool, which is too large for the state. */
  onRanking?: (ranking: Ranking) => void;
};

/**
 * Studio reuses threads, so a run starts by clearing the last one's question and decisions. Fields that were never
 * given are set too, since LangGraph throws and catches an error at each read of an empty one.
 */
const NO_QUESTION = { at: null, recent: null, top: null, new: null, asOf: null };
const NO_DECISIONS = { profile: null, intent: null, plan: null, ranking: null, critique: null, prediction: null };

/** Fixes the query's cutoff. It must run before any agent. */
export function openNode({ scenes }: Services): Node {
  return async ({ user, at, recent, top, new: onlyNew, asOf }, { context }) => ({
    ...NO_QUESTION,
    ...NO_DECISIONS,
    query:
      context?.resolved ?? (await scenes.resolve({ user, at, recent, top, new: onlyNew, asOf } satisfies QueryInput)),
    notes: new Overwrite({}),
    steps: new Overwrite([]),
  });
}

export function agentNode(agent: Agent, options: AgentOptions, services: Services): Node {
  return async ({ query, profile, intent, plan, ranking, critique, notes }, { writer, signal, context }) => {
    await services.prepare?.(agent.name);
    const board = { profile, intent, plan, ranking, critique, notes };
    const turn = { scene: services.scenes.open(query), board, options };
    const emit = context?.onEvent ?? writer ?? (() => {});
    const { decision, step } = await execute(agent, turn, { services, signal, emit });
    if (!decision.ranking) return { ...decision, steps: [step] };
    context?.onRanking?.(decision.ranking);
    const { pool: _, ...kept } = decision.ranking;
    return { ...decision, ranking: kept, steps: [step] };
  };
}

/** Files a selector's ranking in the notes, for a vote to count. */
export function asBallot(voter: string, node: Node): Node {
  return async (state, config) => {
    const { ranking, ...update } = (await node(state, config)) as Partial<State>;
    return ranking ? { ...update, notes: { ...update.notes, [BALLOT_PREFIX + voter]: ranking.places } } : update;
  };
}

/** Writes the prediction. It must run after the last agent. */
export function reportNode(topology: string, { scenes }: Services): Node {
  return async (state, { configurable, writer }) => {
    const id = configurable?.thread_id ?? randomUUID();
    const prediction = report(scenes.open(state.query), state, { id, topology, steps: state.steps });
    writer?.({ type: "prediction", prediction });
    return { prediction };
  };
}

function applied(state: State, { notes, steps, ...rest }: Update): State {
  return {
    ...state,
    ...(rest as Partial<State>),
    notes: notes instanceof Overwrite ? notes.value : { ...state.notes, ...notes },
    steps: steps instanceof Overwrite ? steps.value : [...state.steps, ...(steps ?? [])],
  };
}

/**
 * Runs two nodes as one, the second only if `goesOn`. A LangGraph step costs about as much as an agent, so opening
 * and reporting share a step with their neighbours.
 */
export function fused(first: Node, second: Node, goesOn: (state: State) => boolean = () => true): Node {
  return async (state, config) => {
    const update = await first(state, config);
    const between = applied(state, update);
    if (!goesOn(between)) return update;
    const next = await second(between, config);
    const { notes, steps } = applied(between, next);
    return { ...update, ...next, notes: new Overwrite(notes), steps: new Overwrite(steps) };
  };
}
