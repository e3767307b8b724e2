import type { RunnableConfig } from "@langchain/core/runnables";
import type { ModelClient } from "../src/chat/client.ts";
import type { Decision } from "../src/domain/blackboard.ts";
import type { Engine, Step, StepName } from "../src/domain/decisions.ts";
import { WhitherError } from "../src/domain/errors.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import type { Scene, Scenes } from "../src/domain/scene.ts";
import type { Emit } from "../src/domain/trace.ts";
import type { Tracing } from "../src/tracing/destination.ts";
import type { Agent, Engines, Outcome, Turn } from "./agent.ts";
import { AgentChat, type Mentions, NoAnswer } from "./agent-chat.ts";
import { portableSettings, type Settings, type StepSettings } from "./settings.ts";

/** What a graph is built over. It is passed by closure, since the dev server replaces a compiled-in store. */
export interface Services {
  scenes: Scenes;
  /** There only when the user has named a chat or embedding model. */
  models?: ModelClient | undefined;
  /** Gives the client to a step or a run that names a model of its own. */
  connect?(): Promise<ModelClient>;
  tracing?: Tracing | undefined;
  /** What a topology changes in the options that its hand-wired graph gives the agents. */
  changes?: Settings;
  /** Lets several topologies share a step's result. The key holds all that the step is given but the scene. */
  steps?: { remember<T>(agent: object, key: string, scene: Scene, compute: () => Promise<T>): Promise<T> } | undefined;
}

/** One run of one step. */
export interface Call {
  name: StepName;
  settings: StepSettings;
  scene: Scene;
  services: Services;
  emit?: Emit | undefined;
  config?: RunnableConfig;
  mentions?: Mentions | undefined;
}

/** The names by which a step can be given a model or an engine, the most particular first. */
export const namesOf = ({ id, agent, path = [] }: StepName): string[] => [id, ...path.toReversed(), agent];

/** The model and the engine that a step is asked to use. Without a model the engine is local. */
export function choiceFor(name: StepName, settings: StepSettings, models: ModelClient | undefined) {
  const named = namesOf(name).find((one) => Object.hasOwn(models?.settings.agentModels ?? {}, one));
  // A model given to the step's id is meant for it alone; one given to its agent yields to the step's own.
  const own = named === name.id ? undefined : settings.model;
  const model = own ?? models?.chatModelFor(named ?? name.id);
  const asked: Engine = model && models ? settings.engineWith(models.settings.engine) : "local";
  return { model, asked };
}

async function turnFor({ name, settings, scene, services, ...rest }: Call, board: object) {
  const models = services.models ?? (settings.model && (await services.connect?.()));
  const { model, asked } = choiceFor(name, settings, models || undefined);
  const { query } = scene;
  const chat = models
    ? new AgentChat(models, { ...settings, ...rest, name, model, user: query.user, run: query })
    : undefined;
  return { asked, turn: { scene, board, options: settings.options, chat } satisfies Turn };
}

/** Tries the engine asked for, falls back to local, and records which of them answered. */
async function decide<Evidence, Result>(
  engines: Engines<Evidence, Turn, Result>,
  evidence: Evidence,
  turn: Turn,
  asked: Engine,
) {
  const { chat } = turn;
  let result: Result | undefined;
  let fallback: string | null = null;
  try {
    if (chat && asked !== "local") result = await engines[asked]?.(evidence, { ...turn, chat });
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    fallback = error.message;
  }
  const engine: Engine = result && chat?.record.model ? asked : "local";
  result ??= await engines.local(evidence, turn);
  return { result, record: { engine, fallback, ...chat?.record } };
}

function checkWrites({ name, writes }: Agent, decision: Record<string, unknown>): void {
  const stray = Object.keys(decision).find((slot) => decision[slot] !== undefined && !writes.includes(slot));
  if (stray === undefined) return;
  const cause = `The agent "${name}" wrote "${stray}", which it does not declare.`;
  throw new WhitherError("invalid-topology", cause, 'Add it to its "writes".');
}

const LOCAL_STAND_IN =
  "This topology is meant for a chat model, but the local engine answered: these are not that method's results.";

/** Runs one agent's turn on a board that holds what it declares. */
export async function execute(agent: Agent, board: object, call: Call): Promise<{ decision: Decision; step: Step }> {
  const { name, settings, scene, services, emit } = call;
  emit?.({ type: "agent-start", ...name, inputs: board });
  const startMs = performance.now();
  const { asked, turn } = await turnFor(call, board);
  const isMeantForModel = agent.llm !== undefined && settings.engineWith() === "llm";

  const compute = async () => {
    const evidence = await agent.gather?.(turn);
    const { result = {}, record } = await decide(agent, evidence, turn, asked);
    checkWrites(agent, result);
    const standsIn = asked === "local" && isMeantForModel && LOCAL_STAND_IN;
    const notice = agent.notice ? record.engine === "local" && agent.notice(evidence) : standsIn;
    return { decision: result as Decision, record: notice ? { ...record, notice } : record };
  };
  const { options, prompts, sampling } = settings;
  const asking = asked === "local" ? isMeantForModel : [asked, turn.chat?.model, prompts, sampling, name.sample];
  const key = () => JSON.stringify([options, asking, turn.chat?.embeddingModel, board]);
  const { decision, record } = await (services.steps?.remember(agent, key(), scene, compute) ?? compute());

  const step: Step = { ...name, ...record };
  const learnsWith = agent.learn && portableSettings(agent, settings);
  if (learnsWith && Object.keys(learnsWith).length > 0) step.learnsWith = learnsWith;
  emit?.({ type: "agent-end", ...step, decision, elapsedMs: performance.now() - startMs });
  return { decision, step };
}

/** Lets an agent draw its lessons, once the visit is known. */
export async function executeLearning(
  learn: NonNullable<Agent["learn"]>,
  outcome: Outcome,
  call: Call,
): Promise<{ lessons: Lesson[]; step: Step }> {
  const { asked, turn } = await turnFor(call, {});
  const { result, record } = await decide(learn, outcome, turn, asked);
  return { lessons: result, step: { ...call.name, ...record } };
}
