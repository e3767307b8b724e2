import { getOrCreate } from "../collections/tally.ts";
import { localDay, localHour, type Moment } from "../domain/time.ts";
import type { Place, Stop, Trail, View } from "../domain/view.ts";
import type { Visit } from "../domain/visit.ts";
import { byTime, NumberedPlace, Stay } from "./stops.ts";

type Placed = Moment & { place: Place; untilMs: number | null };

class InlineStop extends Stay implements Stop {
  readonly user: string;
  readonly place: Place;
  readonly atMs: number;
  readonly offsetMin: number;
  readonly hour: number;
  readonly day: number;
  readonly previous: Stop | undefined;
  readonly ordinal: number;

  constructor(user: string, visit: Placed, previous: Stop | undefined) {
    super(visit.atMs, visit.untilMs);
    this.user = user;
    this.place = visit.place;
    this.atMs = visit.atMs;
    this.offsetMin = visit.offsetMin;
    this.hour = localHour(visit);
    this.day = localDay(visit);
    this.previous = previous;
    this.ordinal = previous ? previous.ordinal + 1 : 0;
  }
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
    atMs: visit.atMs,
    offsetMin: visit.offsetMin,
    untilMs: visit.untilMs ?? null,
    place:
      view.place(visit.place) ??
      getOrCreate(added, visit.place, () => new NumberedPlace(visit, placeCount + added.size)),
  }));

  const fromMs = inline[0]!.atMs;
  const [all, head] = [view.visitsBy(user), view.before(fromMs).visitsBy(user)];
  const stored = all
    .last(all.length - head.length)
    .map(
      (stop): Placed => ({ atMs: stop.atMs, offsetMin: stop.offsetMin, place: stop.place, untilMs: view.endOf(stop) }),
    );
  const distinct = new Map<string, Placed>();
  for (const visit of [...stored, ...inline].sort(byTime)) {
    // A visit that is told again may bring its end.
    const first = getOrCreate(distinct, `${visit.atMs} ${visit.place.id}`, () => visit);
    first.untilMs = visit.untilMs ?? first.untilMs;
  }
  const tail: Stop[] = [];
  for (const visit of distinct.values()) tail.push(new InlineStop(user, visit, tail.at(-1) ?? head.at(-1)));

  const overlay = (base: View, cutoffMs: number): View => {
    const known = tail.filter(({ atMs }) => atMs < cutoffMs);
    const own = joined(base.before(fromMs).visitsBy(user), known);
    return {
      cutoffMs: base.cutoffMs,
      visits: () => base.visits(),
      outlineAt: (index, depth) => base.outlineAt(index, depth),
      visitsBy: (who) => (who === user ? own : base.visitsBy(who)),
      visitsTo: (place) => base.visitsTo(place),
      visitsAfter: (place) => base.visitsAfter(place),
      visitsInCell: (cell) => base.visitsInCell(cell),
      endOf: (stop) => (stop instanceof InlineStop ? Stay.endOf(stop, cutoffMs) : base.endOf(stop)),
      zoneOf: (who) => base.zoneOf(who),
      place: (id) => base.place(id) ?? added.get(id),
      placeCount: () => base.placeCount(),
      places: () => base.places(),
      users: () => base.users(),
      nearest: (point, count) => base.nearest(point, count),
      before: (earlierMs) => overlay(base.before(earlierMs), Math.min(earlierMs, cutoffMs)),
      derive: (stop, compute, options) => base.derive(stop, compute, options),
    };
  };
  return overlay(view, Infinity);
}
