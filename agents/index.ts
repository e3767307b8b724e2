import type { z } from "zod";
import { activityPlanner } from "./activity-planner/agent.ts";
import type { Agent } from "./agent.ts";
import { analyst, judge } from "./analyst/agent.ts";
import { BASELINES } from "./baselines.ts";
import { sidSelector } from "./gnpr-sid/selector.ts";
import { intentPoiPool } from "./intent-poi/pool.ts";
import { intention } from "./intention/agent.ts";
import { locationSelector } from "./location-selector/agent.ts";
import { profiler } from "./profiler/agent.ts";
import { reflector } from "./reflector/agent.ts";
import { vote } from "./vote.ts";
import { zhmfPool } from "./zhmf/pool.ts";

const SHARING = [
  profiler,
  intention,
  activityPlanner,
  locationSelector,
  reflector,
  intentPoiPool,
  zhmfPool,
  sidSelector,
] as const;

/** The agents that any topology can name. */
export const AGENTS: readonly Agent[] = [...SHARING, analyst, judge, vote, ...BASELINES];

type AllOf<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Groups = (typeof SHARING)[number]["options"];

/** The option groups that the built-in agents declare. */
export interface SharedOptions {
  input: AllOf<z.input<Groups>>;
  output: AllOf<z.output<Groups>>;
}
