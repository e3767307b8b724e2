import { seededRandom, shuffled } from "../collections/random.ts";
import type { Dataset, Row } from "./dataset.ts";
import { byUser, type Dropped, distinct, frequentOnly, Sieve, splitByTime, tripsOf } from "./filters.ts";
import type { Settings } from "./settings.ts";

type Split = Settings["split"];

/** The visits that a protocol keeps, each with its part, and those among them that it asks about. */
interface Selection {
  rows: Row[];
  targets: Row[];
}

type Rule = (dataset: Dataset, split: Split, sieve: Sieve) => Selection;

const everyVisit: Rule = ({ rows: all, presplit }, split, sieve) => {
  const rows = distinct(presplit ? all : splitByTime(all), sieve);
  const visitsBy = byUser(rows);
  const asked = rows.filter(({ part }) => part === split);
  const hasEarlier = ({ user, atMs }: Row) => visitsBy.get(user)![0]!.atMs < atMs;
  return { rows, targets: sieve.keep(asked, "cases whose user has no earlier visit", hasEarlier) };
};

const tripEnd: Rule = ({ rows: all, presplit }, split, sieve) => {
  let rows = presplit ? all : splitByTime(frequentOnly(all, sieve));
  const trips = tripsOf(rows, presplit).filter((trip) => trip.length > 1);
  if (!presplit) {
    const inTrips = new Set(trips.flat());
    rows = sieve.keep(rows, "visits with no neighbour within 24 h", (row) => inTrips.has(row));
  }
  const endingIn = (part: Row["part"]) => trips.filter((trip) => trip.at(-1)!.part === part);
  const trained = endingIn("train").flatMap((trip) => trip.slice(1));
  const users = new Set(trained.map(({ user }) => user));
  const places = new Set(trained.map(({ place }) => place));
  const ends = endingIn(split).map((trip) => trip.at(-1)!);
  const known = sieve.keep(ends, "cases whose user is not in training", ({ user }) => users.has(user));
  const targets = sieve.keep(known, "cases whose place is not in training", ({ place }) => places.has(place));
  return { rows: distinct(rows, sieve), targets };
};

const userEnd: Rule = ({ rows: all, presplit }, split, sieve) => {
  const rows = presplit ? all : splitByTime(frequentOnly(all, sieve));
  const isLate = (row?: Row) => row !== undefined && row.part !== "train";
  const places = new Set(rows.flatMap((row) => (isLate(row) ? [] : row.place)));
  const seen = sieve.keep([...byUser(rows).values()], "users who are not in training", ([first]) => !isLate(first));
  const active = sieve.keep(seen, "users with no later visit to a known place", (visits) =>
    visits.some((row) => isLate(row) && places.has(row.place)),
  );
  const ends = active.map((visits) => visits.at(-1)!);
  const before = active.map((visits, at) => visits.findLast(({ atMs }) => atMs < ends[at]!.atMs));
  const targets =
    split === "test" ? ends : sieve.keep(before, "cases that fall in training", isLate).map((row) => row!);
  return { rows: distinct(rows, sieve), targets };
};

const RULES: Record<Settings["protocol"], Rule> = {
  "every-visit": everyVisit,
  "trip-end": tripEnd,
  "user-end": userEnd,
  "intent-poi": tripEnd,
  "unseen-users": tripEnd,
};

const UNSEEN_SHARE = 0.3;

/** A dataset as one protocol sees it. */
export interface Study extends Selection {
  /** What may be fitted on. It ends before the first visit of any other part, so a stay that lasts beyond has no end. */
  training: Row[];
  /** Where frozen history ends: at the start of the part that is scored. */
  frozenAtMs: number;
  dropped: Dropped[];
}

/** Filters and splits a dataset. The targets come in time order. */
export function studyOf(dataset: Dataset, { protocol, split, seed }: Pick<Settings, "protocol" | "split" | "seed">) {
  const sieve = new Sieve();
  let { rows, targets } = RULES[protocol](dataset, split, sieve);
  const startOf = (isIn: (row: Row) => boolean) => rows.find(isIn)?.atMs ?? Infinity;
  const trainEndMs = startOf(({ part }) => part !== "train");
  let training = rows
    .filter(({ atMs }) => atMs < trainEndMs)
    .map((row) => ((row.untilMs ?? -Infinity) < trainEndMs ? row : { ...row, untilMs: null }));
  if (protocol === "unseen-users") {
    const users = shuffled([...byUser(rows).keys()].sort(), seededRandom(seed));
    const unseen = new Set(users.slice(0, Math.round(users.length * UNSEEN_SHARE)));
    training = sieve.keep(training, "training visits by the unseen users", ({ user }) => !unseen.has(user));
    targets = sieve.keep(targets, "cases of the other users", ({ user }) => unseen.has(user));
  }
  // user-end has one held-out part, in which both of its splits lie.
  const frozenAtMs = split === "val" || protocol === "user-end" ? trainEndMs : startOf(({ part }) => part === "test");
  targets.sort((first, second) => first.atMs - second.atMs);
  return { rows, targets, training, frozenAtMs, dropped: sieve.dropped } satisfies Study;
}
