import { situationOf } from "../src/models/evidence/situation.ts";
import { inferIntention } from "../src/models/intention-model.ts";
import { localModelOf } from "../src/models/local-model.ts";
import { defineAgent } from "./agent.ts";

export const intention = defineAgent({
  name: "intention",
  description: "Infers why the user is going out (IntentPOI eq. 9).",
  uses: ["profile"],
  writes: ["intent"],
  gather: ({ scene }) => situationOf(scene),
  local: (situation, { scene, board }) => ({
    intent: inferIntention(localModelOf(scene).intention, situation, board.profile),
  }),
});
