import { randomUUID } from "node:crypto";
import { type LangGraphRunnableConfig, Overwrite } from "@langchain/langgraph";
import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { execute, namesOf, type Services } from "../agents/executor.ts";
import { AGENTS } from "../agents/index.ts";
import { type Layers, type Settings, type StepSettings, settingsOf } from "../agents/settings.ts";
import { merged, picked } from "../src/collections/records.ts";
import type { Decision } from "../src/domain/blackboard.ts";
import type { Step, StepName } from "../src/domain/decisions.ts";
import { parseInput, WhitherError } from "../src/domain/errors.ts";
import { type QueryInput, queryInputSchema } from "../src/domain/query.ts";
import type { Emit } from "../src/domain/trace.ts";
import { allOf } from "../src/runtime/all-of.ts";
import { giveWay } from "../src/runtime/give-way.ts";
import { ballotsFor, filed } from "./ballots.ts";
import { type RunContext, settingsIn } from "./context.ts";
import { report } from "./report.ts";
import { DECISION_SLOTS, type State } from "./state.ts";
import type { AgentStep, NestedStep } from "./steps.ts";

export type Update = { [Key in keyof State]?: State[Key] | Overwrite<State[Key]> };
export type NodeConfig = LangGraphRunnableConfig & { context?: RunContext };
export type Node = (state: State, config: NodeConfig) => Promise<Update>;

export const emitterOf = ({ context, writer }: NodeConfig): Emit | undefined => context?.onEvent ?? writer;

export const nullable = (slots: Agent["slots"]) =>
  Object.fromEntries(Object.entries(slots).map(([slot, schema]) => [slot, schema.nullable()]));

const QUESTION = Object.keys(queryInputSchema.shape);
const DETAILS = QUESTION.filter((field) => field !== "user") as (keyof State)[];

/**
 * Fixes the query's cutoff. It must run before any agent. Studio reuses threads, so it also clears the last run's
 * question and decisions, and whatever is in `slots`.
 */
export function openNode({ scenes }: Services, slots: string[] = []): Node {
  const cleared = [...DETAILS, ...Object.keys(DECISION_SLOTS), ...slots, "prediction"];
  return async (state, { context }) => {
    const held = cleared.filter((field) => Reflect.get(state, field) != null);
    return {
      ...Object.fromEntries(held.map((field) => [field, null])),
      ...(state.query && { ballots: new Overwrite([]), notes: new Overwrite({}), steps: new Overwrite([]) }),
      query: context?.resolved ?? (await scenes.resolve(picked(state, QUESTION) as QueryInput)),
      round: 0,
    };
  };
}

/** The decisions so far answer the question as it was opened, so they cannot serve another. */
function checkQuestion(state: State): void {
  const edited = state.user !== state.query.user ? "user" : DETAILS.find((field) => state[field] != null);
  if (edited === undefined) return;
  const cause = `"${edited}" was edited after the run had started, and the earlier steps answered the old question.`;
  throw new WhitherError("invalid-input", cause, "Start a new run with that input.");
}

type Shape = Pick<AgentStep, "needs" | "samples" | "votes">;
type Answer = { decision: Decision; steps: Step[] };

/** Runs a step once for each sample, and files what each decided. */
async function answered(
  { needs, samples, votes }: Shape,
  id: string,
  state: State,
  { context }: NodeConfig,
  answer: (sample: number | undefined) => Promise<Answer>,
): Promise<Update> {
  const indexes = samples > 1 ? [...Array(samples).keys()] : [undefined];
  // Inside a sampled topology, every run of a step is a sample apart.
  const outer = context?.sample;
  const answers = await allOf(indexes.map((own) => answer(outer === undefined ? own : outer * samples + (own ?? 0))));
  const update: Partial<State> = { steps: answers.flatMap(({ steps }) => steps) };
  for (const [at, { decision }] of answers.entries()) {
    const { ranking, notes, ...rest } = decision;
    const { ballots = [], ...standing } = ranking
      ? filed(ranking, state, { id, sample: indexes[at], needs }, votes)
      : {};
    Object.assign(update, picked(rest, Object.keys(rest)), standing);
    if (notes) update.notes = { ...update.notes, ...notes };
    if (ballots.length > 0) update.ballots = [...(update.ballots ?? []), ...ballots];
  }
  return update;
}

/** The node of an agent's step. A hand-wired one has no name of its own, and goes by its node's. */
export function stepNode(step: Shape & { agent: Agent; layers: Layers; name?: StepName }, services: Services): Node {
  const { agent, needs, layers } = step;
  const reads = [...agent.needs, ...agent.uses];
  // A user's agent gets a copy of the board, and a decision that does not fit is blamed on it by name.
  const isOwn = !AGENTS.includes(agent);
  const decisionSchema = z
    .object({ ...DECISION_SLOTS, ...nullable(agent.slots) })
    .partial()
    .loose();
  let usual: StepSettings | undefined;
  return async (state, config) => {
    checkQuestion(state);
    await giveWay();
    const name = step.name ?? { id: String(config.metadata?.langgraph_node ?? agent.name), agent: agent.name };
    const emit = emitterOf(config);
    const board: Record<string, unknown> = Object.fromEntries(
      reads.map((slot) => [slot, Reflect.get(state, slot) ?? null]),
    );
    const ballots = reads.includes("ballots") ? ballotsFor(state, { id: name.id, needs }) : undefined;
    if (ballots) board.ballots = ballots;
    const missing = needs.find((slot) => board[slot] === null || (slot === "ballots" && ballots?.length === 0));
    if (missing) {
      emit?.({ type: "skipped", ...name, reason: `it needs "${missing}", which no step has written` });
      return {};
    }

    const run = settingsIn(config.context);
    usual ??= settingsOf(agent, namesOf(name), layers);
    const settings = run ? settingsOf(agent, namesOf(name), { ...layers, run }) : usual;
    const call = {
      settings,
      scene: services.scenes.open(state.query),
      services,
      emit,
      config,
      mentions: config.context?.mentions,
    };
    return answered(step, name.id, state, config, async (sample) => {
      const done = await execute(agent, isOwn ? structuredClone(board) : board, {
        ...call,
        name: sample === undefined ? name : { ...name, sample },
      });
      if (isOwn) parseInput(decisionSchema, done.decision, `The decision of "${name.id}"`, "invalid-topology");
      return { decision: done.decision, steps: [done.step] };
    });
  };
}

/**
 * An agent as a node of a hand-wired graph. `topology` gives its options, such as `topologyOf("full")`. Selectors that
 * run side by side need `votes`, and a `vote` after them.
 *
 * @example
 * graph.addNode("quick", agentNode(locationSelector, topologyOf("full"), services, { votes: true }));
 */
export function agentNode(
  agent: Agent,
  topology: Settings,
  services: Services,
  { options, votes = false, samples = 1 }: { options?: Settings; votes?: boolean; samples?: number } = {},
): Node {
  const layers = { topology: merged(topology, services.changes), step: options };
  return stepNode({ agent, needs: agent.needs, layers, samples, votes: votes || samples > 1 }, services);
}

/** The node of a nested topology, whose compiled graph `invoke` runs. */
export function nestedNode(
  step: NestedStep,
  invoke: (input: Partial<State>, config: NodeConfig) => Promise<State>,
): Node {
  return async (state, config) => {
    checkQuestion(state);
    const input = { ...picked(state, ["user", "query", ...step.uses]), round: 0 };
    return answered(step, step.id, state, config, async (sample) => {
      const end = await invoke(input, { ...config, context: { ...config.context, sample } });
      const written = step.writes.filter((slot) => Reflect.get(end, slot) !== null);
      return { decision: picked(end, written), steps: end.steps };
    });
  };
}

/** Writes the prediction. It must run after the last agent. */
export function reportNode(topology: string, { scenes }: Services): Node {
  return async (state, { configurable, writer }) => {
    checkQuestion(state);
    const id = configurable?.thread_id ?? randomUUID();
    const prediction = report(scenes.open(state.query), state, { id, topology, steps: state.steps });
    writer?.({ type: "prediction", prediction });
    return { prediction };
  };
}
