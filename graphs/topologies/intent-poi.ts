import { defineTopology } from "../topology.ts";

export const intentPoi = defineTopology({
  name: "intent-poi",
  description: "IntentPOI: a profile and peers, then the intention, then a ranking of the filtered pool.",
  steps: ["profiler", "intention", "location-selector"],
  engine: "llm",
  memory: { lessons: 0 },
  selector: { method: "intent-poi", ranked: 10 },
});
