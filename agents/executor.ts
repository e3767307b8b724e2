import type { ModelClient } from "../src/chat/client.ts";
import type { Decision } from "../src/domain/blackboard.ts";
import type { Engine, Step } from "../src/domain/decisions.ts";
import type { Scenes } from "../src/domain/scene.ts";
import type { Emit } from "../src/domain/trace.ts";
import type { Agent, Turn } from "./agent.ts";
import { Consultation, NoAnswer } from "./consultation.ts";
import type { AgentOptions } from "./options.ts";

/** What a graph is built over. It is passed by closure, since the dev server replaces a compiled-in store. */
export interface Services {
  scenes: Scenes;
  /** There only when the user has named a chat or embedding model. */
  models?: ModelClient | undefined;
  /** Awaited before each agent's turn. The demo city trains its semantic ids here, when they are first needed. */
  prepare?: (agent: string) => Promise<void>;
}

/** What belongs to one run of one node. */
export interface Call {
  services: Services;
  emit: Emit;
  signal?: AbortSignal;
}

/** The engine that an agent is asked to use: local without a model, else the user's choice, else the topology's. */
export function engineFor(agent: string, options: AgentOptions, models: Services["models"]): Engine {
  if (!models?.modelFor(agent, options.models)) return "local";
  const { engine = options.engine } = models.settings;
  return engine === "local" || options.engine === "local" ? "local" : (options.engines[agent] ?? engine);
}

const LOCAL_STAND_IN =
  "This topology is meant for a chat model, but the local engine answered: these are not the published method's results.";

/** Runs one agent's turn on the engine asked for, falls back to local, and records which of them answered. */
export async function execute(agent: Agent, given: Turn, call: Call): Promise<{ decision: Decision; step: Step }> {
  const { emit, signal, services } = call;
  const { name } = agent;
  emit({ type: "agent-start", agent: name });
  const startMs = performance.now();
  const { query } = given.scene;
  const asker = { agent: name, user: query.user, run: query, emit, signal };
  const chat = services.models && new Consultation(services.models, given.options, asker);
  const turn = chat ? { ...given, chat } : given;
  const evidence = await agent.gather(turn);
  const asked = engineFor(name, turn.options, services.models);

  let decision: Decision | undefined;
  let fallback: string | null = null;
  try {
    if (chat && asked !== "local") decision = await agent[asked]?.(evidence, { ...turn, chat });
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    fallback = error.message;
  }
  const engine = decision && chat?.record.model ? asked : "local";
  decision ??= await agent.local(evidence, turn);

  const step: Step = { agent: name, engine, fallback, ...chat?.record };
  const standsIn = asked === "local" && agent.llm && (turn.options.engines[name] ?? turn.options.engine) === "llm";
  const notice = agent.notice ? engine === "local" && agent.notice(evidence) : standsIn && LOCAL_STAND_IN;
  if (notice) step.notice = notice;
  emit({ type: "agent-end", ...step, decision, elapsedMs: performance.now() - startMs });
  return { decision, step };
}
