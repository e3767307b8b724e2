import { formatPercent } from "../domain/wording.ts";
import type { Forecast } from "../forecast/forecast.ts";
import { button, byId, el, fill, meter } from "./dom.ts";
import { nameOf, weekdayClockOf } from "./words.ts";

export function showForecast({ visits, notices }: Forecast, onPick: (id: string) => void): void {
  const cards = visits.map((visit) => {
    const card = button(
      "button.stop",
      () => onPick(visit.place.id),
      el(
        "span.place-head",
        el("time", weekdayClockOf(visit)),
        el("span.figure", formatPercent(visit.place.probability)),
      ),
      el("b.name", nameOf(visit.place)),
      meter(visit.confidence),
      el("span.muted", `Route so far: ${formatPercent(visit.confidence)}`),
    );
    card.title = `${nameOf(visit.place)}. A visit around then: ${formatPercent(visit.timeProbability)}. If so, this place: ${formatPercent(visit.place.probability)}.`;
    return el("li", card);
  });
  fill(byId("forecast"), el("ol", ...cards), ...notices.map((notice) => el("p.muted", notice)));
}
