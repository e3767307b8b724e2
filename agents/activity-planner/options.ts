import { z } from "zod";

export const plannerOptions = z
  .strictObject({
    categories: z.int().min(1).max(50).default(20).describe("How many categories the plan holds."),
    similarTrips: z.int().min(0).max(20).default(3).describe("Past trips shown to the model."),
    recentVisits: z.int().min(1).max(100).default(10).describe("The recent window in prompts."),
  })
  .prefault({});
export type WithPlanner = { planner: z.output<typeof plannerOptions> };
