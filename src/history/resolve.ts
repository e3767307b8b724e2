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

async function resolveRecent(recent: InlineVisit[], user: string, view: View): Promise<Visit[]> {
  const visits: Visit[] = [];
  for (const visit of recent) {
    await giveWay();
    const time = readTime(visit.at)!;
    const { atMs } = time.offset === null ? placeTime(time, user, view) : momentOf(time, () => 0);
    // Only what was known by the time of an inline visit may describe its place.
    visits.push(settle(visit, user, time, view.before(atMs + 1)));
  }
  return visits;
}

/** The inline visits as they were known at the time asked about. */
function knownAt(visits: Visit[], cutoffMs: number): Visit[] {
  return visits
    .filter(({ atMs }) => atMs < cutoffMs)
    .map((visit) => ((visit.untilMs ?? cutoffMs) <= cutoffMs ? visit : { ...visit, untilMs: null }));
}

/** Validates a question and fixes its cutoff. */
export async function resolveQuery(input: QueryInput, history: History): Promise<Query> {
  const { user, at, asOf, top, recent, new: onlyNew } = parseInput(checkedQuerySchema, input, "The query");
  const all = history.before(Infinity);
  const known = asOf ? all.before(placeTime(readTime(asOf)!, user, all).atMs) : all;
  const inline = await resolveRecent(recent ?? [], user, known);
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
  };
}
