import type { Blackboard, Decision, Slot } from "../src/domain/blackboard.ts";
import type { Scene } from "../src/domain/scene.ts";
import type { Consultation } from "./consultation.ts";
import type { AgentOptions } from "./options.ts";

/** Everything that an agent is given. */
export interface Turn {
  scene: Scene;
  board: Readonly<Blackboard>;
  options: AgentOptions;
  /** There when the user has named a chat or embedding model. */
  chat?: Consultation | undefined;
}

export type ChatTurn = Turn & { chat: Consultation };

/** The one contract: gather evidence, then decide. The executor chooses how the deciding is done. */
export interface Agent<Evidence = unknown> {
  /** Also the name of its node in a graph. */
  name: string;
  description: string;
  /** Slots that an earlier agent must have written. */
  needs: Slot[];
  /** Slots that it reads if they are there. */
  uses: Slot[];
  writes: Slot[];
  gather(turn: Turn): Evidence | Promise<Evidence>;
  /** Decides with no network. */
  local(evidence: Evidence, turn: Turn): Decision | Promise<Decision>;
  /** What the reader should know when `local` has decided. It replaces the note that a chat model was meant. */
  notice?(evidence: Evidence): string | undefined;
  /** Decides by `chat.ask`. If that fails, or this returns undefined, `local` decides. */
  llm?(evidence: Evidence, turn: ChatTurn): Promise<Decision | undefined>;
  /** The same, asking only where the local answer is in doubt. */
  hybrid?(evidence: Evidence, turn: ChatTurn): Promise<Decision | undefined>;
}

/**
 * Declares an agent.
 *
 * @example
 * const stayPut = defineAgent({
 *   name: "stay-put",
 *   description: "Predicts the last place again.",
 *   writes: ["ranking"],
 *   gather: ({ scene }) => scene.view.visitsBy(scene.query.user).at(-1),
 *   local: (last) => ({ ranking: rankingOf(last ? [{ id: last.place.id, probability: 0.1, reasons: [] }] : []) }),
 * });
 */
export function defineAgent<Evidence>(
  agent: Omit<Agent<Evidence>, "needs" | "uses"> & Partial<Pick<Agent, "needs" | "uses">>,
): Agent<Evidence> {
  return { needs: [], uses: [], ...agent };
}
