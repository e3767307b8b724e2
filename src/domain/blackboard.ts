import type { Critique, Intention, Plan, Profile, Ranking } from "./decisions.ts";

/** What the agents have decided so far. A slot is null until its agent has run. */
export interface Blackboard {
  profile: Profile | null;
  intent: Intention | null;
  plan: Plan | null;
  ranking: Ranking | null;
  critique: Critique | null;
  /** For users' own agents: plain JSON, merged by key. */
  notes: Record<string, unknown>;
}

export type Slot = keyof Blackboard;

/** What one agent writes. */
export type Decision = Partial<Blackboard>;
