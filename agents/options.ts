import { z } from "zod";
import { peerOptionsSchema } from "../src/models/peers.ts";

/** The settings that a topology gives its agents. */
export const agentOptionsSchema = z.strictObject({
  peers: peerOptionsSchema.prefault({}),
  memory: z
    .strictObject({ lessons: z.int().min(0).max(10).default(2).describe("How many to recall at each level.") })
    .prefault({}),
  planner: z.strictObject({ categories: z.int().min(1).max(50).default(20) }).prefault({}),
  critique: z
    .strictObject({
      retries: z.int().min(0).max(4).default(2).describe("How often the reflector may send a ranking back."),
      outsidePool: z.number().min(0).max(1).default(0.6).describe("Above this chance of no candidate, widen the pool."),
    })
    .prefault({}),
});
export type AgentOptions = z.output<typeof agentOptionsSchema>;
