import type { Ballot, Critique, Intention, Plan, Profile, Ranking } from "./decisions.ts";

/** What the agents have decided so far. A slot is null until its agent has run. */
export interface Blackboard {
  profile: Profile | null;
  intent: Intention | null;
  plan: Plan | null;
  /** The ids of the places to score. */
  candidates: string[] | null;
  ranking: Ranking | null;
  /** The latest ranking of each selector so far. The graph files them; no agent writes here. */
  ballots: Ballot[];
  critique: Critique | null;
  /** For users' own agents: plain JSON, merged by key. */
  notes: Record<string, unknown>;
}

export type Slot = keyof Blackboard;

/** What one agent writes. */
export type Decision = Partial<Omit<Blackboard, "ballots">>;
