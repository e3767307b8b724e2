import { TOPOLOGIES } from "../../../graphs/topologies/index.ts";
import type { Dimension } from "./grid.ts";

const each = (topologies: typeof TOPOLOGIES): Dimension => topologies.map(({ name }) => ({ name, topology: name }));

/** A topology, and then each change to it. */
function ablation(topology: string, changes: Record<string, Dimension[number]["options"]>): Dimension {
  const variants = Object.entries(changes).map(([name, options]) => ({ name, topology, options }));
  return [{ name: topology, topology }, ...variants];
}

const named = (names: string[]) => Object.fromEntries(names.map((name) => [name, { ablation: name }]));

/** Lists of runs that `--runs` knows by name. */
export const PRESETS: Record<string, Dimension> = {
  topologies: each(TOPOLOGIES),
  baselines: each(TOPOLOGIES.filter(({ description }) => description.startsWith("Baseline"))),
  "full-ablation": ablation("full", {
    "no-profiler": { without: ["profiler"] },
    "no-intention": { without: ["intention"] },
    "no-planner": { without: ["activity-planner"] },
    // Something must rank, so the best baseline stands in.
    "no-selector": { steps: ["time-aware"], memory: { lessons: 0 } },
    // The reflector writes the lessons, so those from the fit go with it.
    "no-reflector": { without: ["reflector"], memory: { lessons: 0 } },
    "no-critique": { critique: { retries: 0 } },
    "no-peers": { peers: { count: 0 } },
    "no-memory": { memory: { lessons: 0 } },
    "no-intention-or-planner": { without: ["intention", "activity-planner"] },
    "selector-alone": { steps: ["location-selector"], memory: { lessons: 0 } },
  }),
  "intent-poi-ablation": ablation("intent-poi", {
    ...named(["A.1", "A.2", "A.3", "A.4", "A.5"]),
    "random-pool": { pool: { variant: "random" } },
    "spatial-pool": { pool: { variant: "spatial-only" } },
    "history-pool": { pool: { variant: "history-only" } },
  }),
  "zhmf-ablation": ablation("zhmf", named(["no-reflection", "no-hierarchy"])),
  "gnpr-sid-ablation": ablation("gnpr-sid", {
    "no-sid": { sid: { train: { ids: "random" } } },
    "no-time": { sid: { train: { time: false } } },
    "no-diversity": { sid: { train: { diversity: 0 } } },
    "no-quantisation": { sid: { train: { quantisation: 0 } } },
    "no-crop": { sid: { train: { crop: false } } },
    "no-blanks": { sid: { train: { blanks: 0 } } },
  }),
};
