import { parseInput, WhitherError } from "../domain/errors.ts";
import { isNoFix } from "../domain/geo.ts";
import { checkedQuerySchema, type Query, type QueryInput } from "../domain/query.ts";
import { readTime } from "../domain/time.ts";
import { detailsOf, type View } from "../domain/view.ts";
import type { Visit, VisitInput } from "../domain/visit.ts";
import { placeTime } from "./clocks.ts";
import type { History } from "./history.ts";
import { withRecent } from "./with-recent.ts";

const DEFAULT_TOP = 10;

/** Settles a visit's time. What it leaves unsaid about a place in the view is taken from that place. */
export function resolveVisit(input: VisitInput, view: View): Visit {
  const { user, place, category = null, name = null } = input;
  const { lat = null, lon = null } = isNoFix(input) ? {} : input;
  const found = view.place(place);
  const known = found && detailsOf(found);
  const details = {
    lat: lat ?? known?.lat ?? null,
    lon: lon ?? known?.lon ?? null,
    category: category ?? known?.category ?? null,
    name: name ?? known?.name ?? null,
  };
  const moment = placeTime(readTime(input.at)!, user, view, details);
  const untilMs = input.until ? placeTime(readTime(input.until)!, user, view, details).atMs : null;
  if (untilMs !== null && untilMs < moment.atMs) {
    const cause = `The visit to "${place}" ends (${input.until}) before it starts (${input.at}).`;
    throw new WhitherError("invalid-input", cause, 'Correct "until", or leave it out.');
  }
  return { user, place, trip: null, ...details, ...moment, untilMs };
}

function resolveRecent(recent: Omit<VisitInput, "user">[], user: string, view: View): Visit[] {
  return recent.map((visit) => {
    // Only what was known by the time of an inline visit may describe its place.
    const { atMs } = placeTime(readTime(visit.at)!, user, view);
    return resolveVisit({ ...visit, user }, view.before(atMs + 1));
  });
}

/** The inline visits as they were known at the time asked about. */
function knownAt(visits: Visit[], cutoffMs: number): Visit[] {
  return visits
    .filter(({ atMs }) => atMs < cutoffMs)
    .map((visit) => ((visit.untilMs ?? cutoffMs) <= cutoffMs ? visit : { ...visit, untilMs: null }));
}

/** Validates a question and fixes its cutoff. */
export function resolveQuery(input: QueryInput, history: History): Query {
  const { user, at, asOf, top, recent, new: onlyNew } = parseInput(checkedQuerySchema, input, "The query");
  const all = history.before(Infinity);
  const known = asOf ? all.before(placeTime(readTime(asOf)!, user, all).atMs) : all;
  const inline = resolveRecent(recent ?? [], user, known);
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
