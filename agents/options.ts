import { z } from "zod";
import { promptOverridesSchema } from "../prompts/overrides.ts";
import { engineSchema } from "../src/domain/decisions.ts";
import { poolOptionsSchema } from "../src/ranker/intent-poi/pool.ts";
import { peerOptionsSchema } from "../src/ranker/peers.ts";
import { sidUseSchema } from "../src/sid/options.ts";

/** What each ablation of the two papers takes away. */
const ABLATIONS = {
  "A.1": ["profile-in-intention"],
  "A.2": ["peers"],
  "A.3": ["profile-in-ranking"],
  "A.4": ["intention"],
  "A.5": ["profile-in-intention", "peers", "profile-in-ranking", "intention"],
  "no-reflection": ["lessons"],
  "no-hierarchy": ["plan"],
} as const;
type Ablation = keyof typeof ABLATIONS;
type Part = (typeof ABLATIONS)[Ablation][number];

/** The settings that a topology gives its agents. */
export const agentOptionsSchema = z.strictObject({
  engine: engineSchema
    .default("hybrid")
    .describe("The engine once a model is named. Users can choose another, unless this is local."),
  engines: z.record(z.string(), engineSchema).default({}).describe("A fixed engine for some agents, by agent."),
  models: z.record(z.string(), z.string().min(1)).default({}).describe("A chat model for some agents, by agent."),
  ablation: z
    .enum(Object.keys(ABLATIONS) as Ablation[])
    .nullable()
    .default(null)
    .describe("IntentPOI's A.1 to A.5, or one of ZHMF's two."),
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
  memory: z
    .strictObject({ lessons: z.int().min(0).max(10).default(2).describe("How many to recall at each level.") })
    .prefault({}),
  planner: z
    .strictObject({
      categories: z.int().min(1).max(50).default(20),
      similarTrips: z.int().min(0).max(20).default(3).describe("Past trips shown to the model."),
      recentVisits: z.int().min(1).max(100).default(10).describe("The recent window in prompts."),
    })
    .prefault({}),
  selector: z
    .strictObject({
      method: z.enum(["learned", "intent-poi", "zhmf"]).default("learned").describe("Whose pool and prompt to use."),
      ranked: z.int().min(1).max(100).default(10).describe("T: how many places a model ranks."),
    })
    .prefault({}),
  pool: poolOptionsSchema.prefault({}),
  hybrid: z
    .strictObject({
      unsure: z
        .number()
        .min(0)
        .max(1)
        .default(0.5)
        .describe("Ask when the runner-up has this share of the leader's chance."),
      candidates: z.int().min(2).max(20).default(8).describe("How many of the local leaders the model sees."),
    })
    .prefault({}),
  critique: z
    .strictObject({
      retries: z.int().min(0).max(4).default(2).describe("How often the reflector may send a ranking back."),
      outsidePool: z.number().min(0).max(1).default(0.6).describe("Above this chance of no candidate, widen the pool."),
    })
    .prefault({}),
  sid: sidUseSchema.prefault({}),
  prompts: promptOverridesSchema.prefault({}),
});
export type AgentOptions = z.output<typeof agentOptionsSchema>;

/** Whether the topology's ablation leaves a part in. */
export function keeps({ ablation }: Pick<AgentOptions, "ablation">, part: Part): boolean {
  return ablation === null || !(ABLATIONS[ablation] as readonly Part[]).includes(part);
}
