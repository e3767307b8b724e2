import { situationOf } from "../src/models/evidence/situation.ts";
import { inferIntention } from "../src/models/intention-model.ts";
import { localModelOf } from "../src/models/local-model.ts";
import { correctPlan } from "../src/models/plan.ts";
import { defineAgent } from "./agent.ts";
import { recallLessons } from "./recall.ts";

export const activityPlanner = defineAgent({
  name: "activity-planner",
  description: "Ranks activity categories, corrected by activity lessons (ZHMF eq. 1).",
  uses: ["profile", "intent"],
  writes: ["plan"],
  gather: (turn) => recallLessons("activity", turn),
  local(lessons, { scene, board, options }) {
    const model = localModelOf(scene);
    const { categories } = board.intent ?? inferIntention(model.intention, situationOf(scene), board.profile);
    const corrected = correctPlan(categories, lessons, model.lessonPull.activity, options.planner.categories);
    return { plan: { categories: corrected, lessons } };
  },
});
