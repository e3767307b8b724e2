import { z } from "zod";
import type { Categories, RankedPlace } from "../src/domain/decisions.ts";
import type { Place } from "../src/domain/view.ts";
import { formatPercent } from "../src/domain/wording.ts";
import { definePrompt } from "./define.ts";
import { choice, chosen, jsonReply, mapReading, prose } from "./replies.ts";
import { describeOccasion, describePlace, listLines, type Occasion, quote, quoteProse } from "./wording.ts";

/** A place with what the local engine made of it. */
export type Weighed = Omit<RankedPlace, "id"> & { place: Place };

/** What the reflector can do with a ranking. Each but the first asks for other candidates. */
export type Action = { kind: "accept" } | { kind: "widen" } | { kind: "focus"; category: string };

export interface CritiqueEvidence extends Occasion {
  intention: string | undefined;
  planned: Categories;
  leaders: Weighed[];
  outsidePool: number;
  actions: Action[];
}

function describeAction(action: Action, at: number): string {
  const words = {
    accept: "accept the ranking",
    widen: "weigh twice as many places",
    focus: "look for more places of the kind",
  };
  return `#${at + 1} ${words[action.kind]}${action.kind === "focus" ? ` ${quote(action.category)}` : ""}`;
}

/** The reflector before the outcome. */
export const critiquePrompt = definePrompt<CritiqueEvidence, { action: Action; reason: string }>({
  name: "critique",
  instructions:
    "Check whether a ranking of next places serves the person's intention. Accept it unless it clearly misses something.",
  sections: {
    time: ["Time of the next visit", describeOccasion],
    intention: ["Intention", ({ intention }) => intention && quoteProse(intention)],
    planned: [
      "Planned categories",
      ({ planned }) =>
        planned.map(({ category, probability }) => `${quote(category)} ${formatPercent(probability)}`).join(", "),
    ],
    ranking: [
      "Ranking",
      ({ leaders }) =>
        listLines(leaders.map(({ place, probability }) => `${describePlace(place)} ${formatPercent(probability)}`)),
    ],
    outsidePool: ["Chance of a place that was not weighed", ({ outsidePool }) => formatPercent(outsidePool)],
    actions: ["Actions", ({ actions }) => actions.map(describeAction).join(", ")],
  },
  reply: ({ actions }) =>
    jsonReply(
      {
        form: `"reason" is your judgement in at most 20 words, and "action" is the number of one action`,
        schema: z.object({ reason: prose(160), action: choice(actions.length) }),
        maxTokens: 100,
      },
      ({ reason, action }) => mapReading(chosen([action], actions, 1), ([picked]) => ({ action: picked!, reason })),
    ),
});
