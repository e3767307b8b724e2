import { parseInput, WhitherError } from "../domain/errors.ts";
import { isNoFix } from "../domain/geo.ts";
import { checkedQuerySchema, type Query, type QueryInput } from "../domain/query.ts";
import { readTime, type TypedTime } from "../domain/time.ts";
import { detailsOf, type View } from "../domain/view.ts";
import type { Detail, Visit, VisitInput } from "../domain/visit.ts";
import { momentOf } from "../domain/zones.ts";
import { giveWay } from "../runtime/give-way.ts";
import { placeTime } from "./clocks.ts";
import type { History } from "./history.ts";
import { withRecent } from "./with-recent.ts";

const DEFAULT_TOP = 10;

type InlineVisit = Omit<VisitInput, "user">;

/** What a visit itself says of the place that it turned out to be at. */
export function ownDetails(input: InlineVisit, place: string): Pick<VisitInput, Detail> {
  if (place !== input.place) return {};
  return isNoFix(input) ? { ...input, lat: null, lon: null } : input;
}

/** A query may hold thousands of visits, so this spreads no objects. */
function settle(input: InlineVisit, user: string, time: TypedTime, view: View): Visit {
  const found = view.place(input.place);
  const place = found?.id ?? input.place;
  const [own, known] = [ownDetails(input, place), found && detailsOf(found)];
  const [lat, lon] = [own.lat ?? known?.lat ?? null, own.lon ?? known?.lon ?? null];
  const [category, name] = [own.category ?? known?.category ?? null, own.name ?? known?.name ?? null];
  const { atMs, offsetMin } = placeTime(time, user, view, { lat, lon });
  const untilMs = input.until ? placeTime(readTime(input.until)!, user, view, { lat, lon }).atMs : null;
  if (untilMs !== null && untilMs < atMs) {
    const cause = `The visit to "${place}" ends (${input.until}) before it starts (${input.at}).`;
    throw new WhitherError("invalid-input", cause, 'Correct "until", or leave it out.');
  }
  return { user, place, trip: null, lat, lon, category, name, atMs, offsetMin, untilMs };
}

/** Settles a visit's time. What it leaves unsaid about a place in the view is taken from that place. */
export function resolveVisit(input: VisitInput, view: View): Visit {
  return settle(input, input.user, readTime(input.at)!, view);
}

function resolveInline(visit: InlineVisit, user: string, view: View): Visit {
  const time = readTime(visit.at)!;
  const { atMs } = time.offset === null ? placeTime(time, user, view) : momentOf(time, () => 0);
  // Only what was known by the time of an inline visit may describe its place.
  return settle(visit, user, time, view.before(atMs + 1));
}

/** The inline visits as they were known at the time asked about. */
function knownAt(visits: Visit[], cutoffMs: number): Visit[] {
  return visits
    .filter(({ atMs }) => atMs < cutoffMs)
    .map((visit) => ((visit.untilMs ?? cutoffMs) <= cutoffMs ? visit : { ...visit, untilMs: null }));
}

/** It pauses before each inline visit, for a caller that has other work. */
function* resolving(input: QueryInput, history: History): Generator<void, Query> {
  const { user, at, asOf, top, recent, new: onlyNew, note } = parseInput(checkedQuerySchema, input, "The query");
  const all = history.before(Infinity);
  const known = asOf ? all.before(placeTime(readTime(asOf)!, user, all).atMs) : all;
  const inline: Visit[] = [];
  for (const visit of recent ?? []) {
    yield;
    inline.push(resolveInline(visit, user, known));
  }
  const own = withRecent(known, user, inline);
  const moment = at ? placeTime(readTime(at)!, user, own) : undefined;
  // An open question is pinned to the end of the history, so that it resumes the same after more visits arrive.
  const limitMs = Math.min(moment?.atMs ?? Infinity, known.cutoffMs);
  return {
    user,
    atMs: moment?.atMs ?? null,
    offsetMin: moment?.offsetMin ?? (own.visitsBy(user).at(-1) ?? own.visits().at(-1))?.offsetMin ?? 0,
    cutoffMs: Number.isFinite(limitMs) ? limitMs : history.completeMs,
    recent: knownAt(inline, moment?.atMs ?? Infinity),
    top: top ?? DEFAULT_TOP,
    onlyNew: onlyNew ?? false,
    ...(note ? { note } : {}),
  };
}

/** Validates a question and fixes its cutoff. */
export function resolveQuery(input: QueryInput, history: History): Query {
  const steps = resolving(input, history);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/** The same, without holding up a server's other requests. */
export async function resolveQueryInSlices(input: QueryInput, history: History): Promise<Query> {
  const steps = resolving(input, history);
  for (;;) {
    await giveWay();
    const step = steps.next();
    if (step.done) return step.value;
  }
}
