import { z } from "zod";
import { peerOptionsSchema } from "../../src/ranker/peers.ts";

export const profilerOptions = z.object({
  peers: peerOptionsSchema.prefault({}),
  profiler: z
    .strictObject({
      top: z.int().min(1).max(50).default(5).describe("Hours, places and categories in the statistical summary."),
      trips: z.int().min(0).max(100).default(10).describe("Trips shown to the model that writes the profile."),
      refreshVisits: z.int().min(1).default(64).describe("Visits between written profiles of a long history."),
      shortlist: z.int().min(1).max(32).default(15).describe("Users, nearest by geohash, whose profiles are embedded."),
      peerExamples: z.int().min(1).max(10).default(2).describe("Visits shown for each peer."),
    })
    .prefault({}),
});
export type ProfilerOptions = z.output<typeof profilerOptions>;
