import type { Decision } from "../src/core/blackboard.ts";
import type { Step } from "../src/core/decisions.ts";
import type { World } from "../src/core/scene.ts";
import type { Emit } from "../src/core/trace.ts";
import type { Agent, Turn } from "./agent.ts";

/** What a graph is built over. It is passed by closure, since the dev server replaces a compiled-in store. */
export interface Services {
  world: World;
}

/** What belongs to one run of one node. */
export interface Call {
  services: Services;
  emit: Emit;
  signal?: AbortSignal;
}

/** Runs one agent's turn and records how it was answered. */
export async function execute(agent: Agent, turn: Turn, { emit }: Call): Promise<{ decision: Decision; step: Step }> {
  emit({ type: "agent-start", agent: agent.name });
  const startMs = performance.now();
  const decision = await agent.local(agent.gather(turn), turn);
  const step: Step = { agent: agent.name, engine: "local", fallback: null };
  emit({ type: "agent-end", ...step, decision, elapsedMs: performance.now() - startMs });
  return { decision, step };
}
