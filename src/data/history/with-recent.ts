import { getOrCreate } from "../../core/tally.ts";
import type { Place, Stop, View } from "../../core/view.ts";
import type { Visit } from "../../core/visit.ts";
import { byTime, makePlace, makeStop, TrailBefore } from "./stops.ts";

/** A view in which one user's own trail also holds visits that were given inline. Nothing is stored. */
export function withRecent(view: View, user: string, recent: readonly Visit[]): View {
  if (recent.length === 0) return view;
  const added = new Map<string, Place>();
  const placeCount = view.places().length;
  const inline = recent.toSorted(byTime).map((visit) => ({
    ...visit,
    place: view.place(visit.place) ?? getOrCreate(added, visit.place, () => makePlace(visit, placeCount + added.size)),
  }));

  const stops: Stop[] = view.before(inline[0]!.atMs).visitsBy(user).last(Infinity);
  const seen = new Set<string>();
  for (const visit of [...view.visitsBy(user).last(Infinity).slice(stops.length), ...inline].sort(byTime)) {
    const key = `${visit.atMs} ${visit.place.id}`;
    if (!seen.has(key)) stops.push(makeStop(user, visit.place, visit, stops.at(-1)));
    seen.add(key);
  }

  const overlay = (base: View, cutoffMs: number): View => ({
    cutoffMs: base.cutoffMs,
    visits: () => base.visits(),
    visitsBy: (who) => (who === user ? new TrailBefore(stops, cutoffMs) : base.visitsBy(who)),
    visitsTo: (place) => base.visitsTo(place),
    visitsAfter: (place) => base.visitsAfter(place),
    visitsInCell: (cell) => base.visitsInCell(cell),
    place: (id) => base.place(id) ?? added.get(id),
    places: () => base.places(),
    users: () => base.users(),
    nearest: (point, count) => base.nearest(point, count),
    before: (earlierMs) => overlay(base.before(earlierMs), Math.min(earlierMs, cutoffMs)),
    derive: (stop, compute) => base.derive(stop, compute),
  });
  return overlay(view, Infinity);
}
