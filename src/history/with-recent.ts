import { getOrCreate } from "../collections/tally.ts";
import { localDay, localHour, type Moment } from "../domain/time.ts";
import type { Place, Stop, Trail, View } from "../domain/view.ts";
import type { Visit } from "../domain/visit.ts";
import { byTime, makePlace } from "./stops.ts";

function makeStop(user: string, place: Place, moment: Moment, previous: Stop | undefined): Stop {
  const { atMs, offsetMin } = moment;
  const ordinal = previous ? previous.ordinal + 1 : 0;
  return { user, place, atMs, offsetMin, hour: localHour(moment), day: localDay(moment), previous, ordinal };
}

function joined(head: Trail, tail: Stop[]): Trail {
  const length = head.length + tail.length;
  return {
    length,
    at(index) {
      const position = index < 0 ? length + index : index;
      return position >= 0 && position < head.length ? head.at(position) : tail[position - head.length];
    },
    last: (count) => head.last(count - tail.length).concat(tail.slice(Math.max(0, tail.length - count))),
  };
}

/** A view in which one user's own trail also holds visits that were given inline. Nothing is stored. */
export function withRecent(view: View, user: string, recent: readonly Visit[]): View {
  if (recent.length === 0) return view;
  const added = new Map<string, Place>();
  const placeCount = view.placeCount();
  const inline = recent.toSorted(byTime).map((visit) => ({
    ...visit,
    place: view.place(visit.place) ?? getOrCreate(added, visit.place, () => makePlace(visit, placeCount + added.size)),
  }));

  const fromMs = inline[0]!.atMs;
  const [all, head] = [view.visitsBy(user), view.before(fromMs).visitsBy(user)];
  const tail: Stop[] = [];
  const seen = new Set<string>();
  for (const visit of [...all.last(all.length - head.length), ...inline].sort(byTime)) {
    const key = `${visit.atMs} ${visit.place.id}`;
    if (!seen.has(key)) tail.push(makeStop(user, visit.place, visit, tail.at(-1) ?? head.at(-1)));
    seen.add(key);
  }

  const overlay = (base: View, cutoffMs: number): View => {
    const known = tail.filter(({ atMs }) => atMs < cutoffMs);
    const own = joined(base.before(fromMs).visitsBy(user), known);
    return {
      cutoffMs: base.cutoffMs,
      visits: () => base.visits(),
      visitsBy: (who) => (who === user ? own : base.visitsBy(who)),
      visitsTo: (place) => base.visitsTo(place),
      visitsAfter: (place) => base.visitsAfter(place),
      visitsInCell: (cell) => base.visitsInCell(cell),
      place: (id) => base.place(id) ?? added.get(id),
      placeCount: () => base.placeCount(),
      places: () => base.places(),
      users: () => base.users(),
      nearest: (point, count) => base.nearest(point, count),
      before: (earlierMs) => overlay(base.before(earlierMs), Math.min(earlierMs, cutoffMs)),
      derive: (stop, compute) => base.derive(stop, compute),
    };
  };
  return overlay(view, Infinity);
}
