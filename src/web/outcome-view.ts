import type { Observation } from "../../graphs/feedback-graph.ts";
import type { PlaceBody } from "../server/schemas.ts";
import { byId, el, fill } from "./dom.ts";
import { clockOf, nameOf, titleOf } from "./words.ts";

/** The real visit, how the prediction fared, and the lessons that came of it. */
export function showOutcome(place: PlaceBody, { rank, lessons, prediction }: Observation): void {
  const verdict = rank === 1 ? el("b.accept", "A hit. ") : el("b.retry", "A miss. ");
  const standing = rank === 1 ? "" : rank === null ? ", which was not listed" : `, which was ranked ${rank}`;
  const when = clockOf({ ...prediction, at: prediction.at! });
  fill(
    byId("outcome"),
    el("p", verdict, `At ${when} they went to `, el("b.name", nameOf(place)), `${standing}.`),
    ...lessons.map(({ level, text }) => el("p.lesson.fresh", el("b", `${titleOf(level)} lesson`), text)),
    el(
      "p.muted",
      lessons.length > 0 ? "Later questions in a similar situation will recall this." : "Nothing to learn.",
    ),
  );
}
