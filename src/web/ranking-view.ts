import type { PredictedPlace, Prediction } from "../domain/prediction.ts";
import { formatPercent } from "../domain/wording.ts";
import { button, byId, el, fill, meter } from "./dom.ts";
import { dateOf, kindOf, nameOf } from "./words.ts";

export interface Rankings {
  own?: Prediction;
  rival?: Prediction;
  /** The run that `own` was forked from, to show how far each place moved. */
  forkedFrom?: Prediction;
  actualId?: string;
}

function movement(place: PredictedPlace, rank: number, before: Prediction): HTMLElement | undefined {
  const was = before.places.findIndex(({ id }) => id === place.id);
  if (was === rank) return undefined;
  if (was < 0) return el("span.moved.up", "new");
  return was > rank ? el("span.moved.up", `▲ ${was - rank}`) : el("span.moved", `▼ ${rank - was}`);
}

function column(prediction: Prediction, side: "own" | "rival", shown: Rankings, onPick: (id: string) => void) {
  const rows = prediction.places.map((place, rank) => {
    const head = el(
      "span.place-head",
      el("b.name", nameOf(place)),
      place.id === shown.actualId && el("span.moved.real", "real visit"),
      side === "own" && shown.forkedFrom && movement(place, rank, shown.forkedFrom),
      el("span.figure", formatPercent(place.probability)),
    );
    const why = el("span.why", [kindOf(place), ...place.reasons].filter(Boolean).join(" · "));
    const body = el("span.place-body", head, meter(place.probability), why);
    const row = button("button.place", () => onPick(place.id), el("span.rank", String(rank + 1)), body);
    row.title = why.textContent ?? "";
    row.dataset.place = place.id;
    row.classList.toggle("is-actual", place.id === shown.actualId);
    return el("li", row);
  });
  return el(
    `div.ranking.${side}`,
    shown.rival && el("h3.tag", prediction.topology),
    el("ol", ...rows),
    el("p.muted.elsewhere", `Somewhere else: ${formatPercent(prediction.elsewhereProbability)}`),
  );
}

/** The ranked places, in two columns when topologies are compared. */
export function showRankings(shown: Rankings, onPick: (id: string) => void): void {
  const { own, rival } = shown;
  byId("asked").textContent = !own ? "" : own.at === null ? "whenever it comes" : dateOf({ ...own, at: own.at });
  const notices = [own, rival].flatMap(
    (one) => one?.notices.map((notice) => el("p.notice", rival && el("b", `${one.topology}: `), notice)) ?? [],
  );
  fill(
    byId("rankings"),
    ...notices,
    own && column(own, "own", shown, onPick),
    rival && column(rival, "rival", shown, onPick),
  );
}
