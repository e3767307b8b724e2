import { presentOf } from "../src/models/evidence/present.ts";
import { buildProfile } from "../src/models/profile.ts";
import { defineAgent } from "./agent.ts";

export const profiler = defineAgent({
  name: "profiler",
  description: "Sums up the user's habits and finds similar users (IntentPOI eq. 2-8).",
  writes: ["profile"],
  gather: ({ scene }) => presentOf(scene),
  local: (present, { options }) => ({ profile: buildProfile(present, options.peers) }),
});
