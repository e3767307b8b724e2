import { BASELINES } from "../../agents/baselines/counting.ts";
import { defineTopology } from "../topology.ts";

/** Floors to measure against. Each is one agent that counts, so there is nothing to fit or to learn. */
export const baselines = BASELINES.map(({ name, description }) =>
  defineTopology({ name, description: `Baseline. ${description}`, steps: [name], fit: false, memory: { lessons: 0 } }),
);
