import { BASELINES } from "../../agents/baselines.ts";
import type { TopologyInput } from "../topology-schema.ts";

/** The step that gives a team of chat models its leaders, and learns from their misses. */
const local = { id: "local", topology: "full", options: { engine: "local" } } as const;

/** Plain data: a topology file could hold any of these. */
export const BUILT_IN: readonly TopologyInput[] = [
  {
    name: "full",
    description: "All five agents, with the critique loop and reflective memory.",
    steps: ["profiler", "intention", "activity-planner", "location-selector", "reflector"],
    loop: { from: "reflector", to: "activity-planner" },
  },
  {
    name: "intent-poi",
    description: "IntentPOI: a profile and peers, then the intention, then a ranking of the filtered pool.",
    steps: ["profiler", "intention", "intent-poi-pool", "location-selector"],
    engine: "llm",
    memory: { lessons: 0 },
  },
  {
    name: "zhmf",
    description: "ZHMF: activity categories, then places within them, each with its own reflective memory.",
    steps: ["activity-planner", "zhmf-pool", "location-selector", "reflector"],
    engine: "llm",
    selector: { method: "zhmf", ranked: 20 },
    critique: { retries: 0 },
  },
  {
    name: "gnpr-sid",
    description: "GNPR-SID: writes the next place's semantic id, by a small built-in generator or a fine-tuned model.",
    steps: ["sid-selector"],
    engine: "llm",
    memory: { lessons: 0 },
    fit: false,
  },
  {
    name: "single-prompt",
    description: "One call with the dated evidence on the local leaders: what any team of agents must beat.",
    steps: [local, { agent: "analyst", options: { engine: "llm" } }],
  },
  {
    name: "cascade",
    description: "The local engine, then a small model where it is unsure, then a large one where that still is.",
    steps: [
      local,
      { id: "small", agent: "analyst", when: { confidence: { below: 0.4 } } },
      { id: "large", agent: "analyst", when: { confidence: { below: 0.25 } } },
    ],
  },
  {
    name: "self-consistency",
    description: "Five samples of the single prompt, and a vote.",
    steps: [
      local,
      { agent: "analyst", samples: 5, options: { engine: "llm" } },
      { agent: "vote", options: { weights: { local: 0 } } },
    ],
  },
  {
    name: "debate",
    description:
      "Two models with different evidence answer, see each other's answers and answer again; a third judges.",
    steps: [
      local,
      { id: "habits", agent: "analyst", options: { engine: "llm", evidence: "dated" } },
      { id: "surroundings", agent: "analyst", options: { engine: "llm", evidence: "surroundings" } },
      { agent: "judge", options: { engine: "llm" } },
    ],
    parallel: [["habits", "surroundings"]],
    loop: { from: "surroundings", to: "habits", rounds: 2 },
  },
  {
    name: "tool-analyst",
    description: "A model that is told only the leaders' names, and looks the rest up with the history tools.",
    steps: [local, { agent: "analyst", options: { engine: "llm", evidence: "names", tools: true } }],
  },
  ...BASELINES.map(({ name, description }) => ({
    name,
    description: `Baseline. ${description}`,
    steps: [name],
    fit: false,
    memory: { lessons: 0 },
  })),
];
