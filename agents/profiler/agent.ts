import { profilePrompt } from "../../prompts/intent-poi.ts";
import { queryTimeOf } from "../../src/ranker/evidence/query-time.ts";
import { buildProfile } from "../../src/ranker/profile.ts";
import { defineAgent } from "../agent.ts";
import { writtenProfile } from "../intent-poi/written-profile.ts";
import { profilerOptions } from "./options.ts";

export const profiler = defineAgent({
  name: "profiler",
  description: "Sums up the user's habits and finds similar users (IntentPOI eq. 2-8).",
  writes: ["profile"],
  options: profilerOptions,
  sharesOptions: true,
  prompts: [profilePrompt],
  gather: ({ scene }) => queryTimeOf(scene),
  local: (now, { options }) => ({ profile: buildProfile(now, options.peers) }),
  llm: async (now, turn) => (now.last ? { profile: await writtenProfile(now, turn) } : undefined),
});
