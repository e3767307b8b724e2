import { best } from "../collections/sorted.ts";
import type { Scene } from "../domain/scene.ts";
import { DAY_MS, HOUR_MS, localDay, type Moment, readTime } from "../domain/time.ts";
import { MAX_NOTE_LENGTH } from "../domain/visit.ts";
import { placeTime } from "../history/clocks.ts";
import type { CalendarEvent } from "./schemas.ts";
import { claimVisit, stopsRead, usualTimes, WINDOW_HOURS } from "./times.ts";

/** A time at which the user may arrive somewhere. Only an event's has a note or an end. */
export interface Arrival extends Moment {
  chance: number;
  note?: string;
  untilMs?: number;
}

/** The user's usual times from the query's day to `endMs`. One that today's visits have met is not repeated. */
function usualArrivals({ view, query }: Scene, start: Moment, endMs: number): Arrival[] {
  const trail = view.visitsBy(query.user);
  const today = localDay(start);
  // The days since anyone's last visit are not yet in the log, which is not to say that the user stayed in.
  const lastDay = Math.max(view.visits().at(-1)?.day ?? -Infinity, trail.at(-1)?.day ?? -Infinity);
  const endDay = Math.min(today, lastDay + 1);
  const stops = stopsRead(trail, endDay);
  const madeToday = stops.filter(({ day }) => day === today).map(({ hour }) => hour);
  const arrivals: Arrival[] = [];
  // The spare hour is for clocks that go forward on the way.
  for (let day = today; day <= localDay({ ...start, atMs: endMs + HOUR_MS }); day++) {
    for (const { hour, chance } of usualTimes(stops, endDay, day)) {
      if (day === today && claimVisit(madeToday, hour)) continue;
      const wallMs = day * DAY_MS + Math.round(hour * HOUR_MS);
      arrivals.push({ ...placeTime({ wallMs, offset: null }, query.user, view), chance });
    }
  }
  return arrivals;
}

/** The event is the visit that the routine expected around its start, and the user stays until its end. */
function displacedBy({ atMs, untilMs = atMs }: Arrival, usual: Arrival[]): Arrival[] {
  const near = usual.filter((other) => Math.abs(other.atMs - atMs) < WINDOW_HOURS * HOUR_MS);
  const during = usual.filter((other) => other.atMs >= atMs && other.atMs < untilMs);
  return [...best(near, 1, (other) => -Math.abs(other.atMs - atMs)), ...during];
}

/** When the user may arrive somewhere in a span, by their routine and their events, in time order. */
export function arrivalsWithin(scene: Scene, start: Moment, endMs: number, events: CalendarEvent[]): Arrival[] {
  // An event's own offset may be its organiser's, so the user's clock is looked up afresh.
  const momentOf = (time: string) => {
    const { atMs } = placeTime(readTime(time)!, scene.query.user, scene.view);
    return placeTime({ wallMs: atMs, offset: "utc" }, scene.query.user, scene.view);
  };
  const booked = events.map(({ at, until, note }): Arrival => {
    const arrival = momentOf(at);
    const untilMs = until ? momentOf(until).atMs : -Infinity;
    return { ...arrival, chance: 1, note, untilMs: untilMs > arrival.atMs ? untilMs : undefined };
  });
  const usual = usualArrivals(scene, start, endMs);
  const displaced = new Set(booked.flatMap((event) => displacedBy(event, usual)));

  // An agent sees only what came strictly before its question, so two arrivals cannot share a time.
  const byTime = new Map<number, Arrival>();
  for (const arrival of [...usual.filter((one) => !displaced.has(one)), ...booked]) {
    const other = byTime.get(arrival.atMs)?.note;
    const note = other ? `${other}; ${arrival.note}`.slice(0, MAX_NOTE_LENGTH) : arrival.note;
    if (arrival.atMs >= start.atMs && arrival.atMs < endMs) byTime.set(arrival.atMs, { ...arrival, note });
  }
  return [...byTime.values()].sort((first, second) => first.atMs - second.atMs);
}
