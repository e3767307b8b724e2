import { defineTopology } from "../topology.ts";

export const full = defineTopology({
  name: "full",
  description: "All five agents, with the critique loop and reflective memory.",
  steps: ["profiler", "intention", "activity-planner", "location-selector", "reflector"],
  loop: { from: "reflector", to: "location-selector" },
});
