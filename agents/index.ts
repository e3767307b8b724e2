import { activityPlanner } from "./activity-planner.ts";
import type { Agent } from "./agent.ts";
import { intention } from "./intention.ts";
import { locationSelector } from "./location-selector.ts";
import { profiler } from "./profiler.ts";
import { reflector } from "./reflector.ts";

/** The five agents, which any topology can name. */
export const AGENTS: readonly Agent[] = [profiler, intention, activityPlanner, locationSelector, reflector];
