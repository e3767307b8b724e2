import { defineTopology } from "../topology.ts";

export const zhmf = defineTopology({
  name: "zhmf",
  description: "ZHMF: activity categories, then places within them, each with its own reflective memory.",
  steps: ["activity-planner", "location-selector"],
  engine: "llm",
  memory: { lessons: 2 },
  planner: { categories: 20 },
  selector: { method: "zhmf", ranked: 20 },
});
