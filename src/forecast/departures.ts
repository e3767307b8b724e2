import { best } from "../collections/sorted.ts";
import type { Scene } from "../domain/scene.ts";
import { hoursApart, isWeekend, localDay, localHour, MINUTE_MS, type Moment } from "../domain/time.ts";

const VISITS_READ = 1000;
const STAYS_COMPARED = 7;
/** A stay on the other kind of day is as unlike as one that began so many hours apart. */
const OTHER_DAY_HOURS = 2;

/**
 * When the user would leave a place: after the median length of their stays there that began most like this one, since
 * home at noon is not home at night. It is undefined where no stay there has a known end.
 */
export function usualDeparture({ view, query }: Scene, placeId: string, arrival: Moment): number | undefined {
  const [hour, onWeekend] = [localHour(arrival), isWeekend(localDay(arrival))];
  const stays = view
    .visitsBy(query.user)
    .last(VISITS_READ)
    .filter((stop) => stop.place.id === placeId && view.endOf(stop) !== null)
    .reverse();
  const lengthsMs = best(
    stays,
    STAYS_COMPARED,
    (stop) => -hoursApart(stop.hour, hour) - (isWeekend(stop.day) === onWeekend ? 0 : OTHER_DAY_HOURS),
  )
    .map((stop) => view.endOf(stop)! - stop.atMs)
    .sort((first, second) => first - second);
  const medianMs = lengthsMs[lengthsMs.length >> 1];
  return medianMs === undefined ? undefined : arrival.atMs + Math.round(medianMs / MINUTE_MS) * MINUTE_MS;
}
