import { z } from "zod";
import { critiquePrompt, secondOpinionPrompt } from "./full.ts";
import { intentionPrompt, profilePrompt, rankingPrompt } from "./intent-poi.ts";
import { activityLessonPrompt, activityPrompt, locationLessonPrompt, locationPrompt } from "./zhmf.ts";

/** A topology's own wording, by prompt. */
export const promptOverridesSchema = z.strictObject({
  profile: profilePrompt.overrideSchema,
  intention: intentionPrompt.overrideSchema,
  ranking: rankingPrompt.overrideSchema,
  activity: activityPrompt.overrideSchema,
  location: locationPrompt.overrideSchema,
  "activity-lesson": activityLessonPrompt.overrideSchema,
  "location-lesson": locationLessonPrompt.overrideSchema,
  "second-opinion": secondOpinionPrompt.overrideSchema,
  critique: critiquePrompt.overrideSchema,
});
