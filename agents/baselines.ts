import { Tally } from "../src/collections/tally.ts";
import { rankingOf } from "../src/domain/decisions.ts";
import type { Scene } from "../src/domain/scene.ts";
import { hoursApart, isWeekend, localDay, localHour } from "../src/domain/time.ts";
import type { Place, Stop } from "../src/domain/view.ts";
import { counted } from "../src/domain/wording.ts";
import { defineAgent } from "./agent.ts";

interface Scores {
  /** Ties go to the place that was added first. */
  weights: Tally<Place>;
  reasonFor(place: Place): string;
}

/** A selector that ranks by one rule. Its probabilities are shares of the weight, and are not calibrated. */
function baseline(name: string, description: string, score: (own: Stop[], scene: Scene) => Scores) {
  return defineAgent({
    name,
    description,
    writes: ["ranking"],
    gather: ({ scene }) => scene.view.visitsBy(scene.query.user).last(Infinity).reverse(),
    local(own, { scene }) {
      const { weights, reasonFor } = score(own, scene);
      if (scene.query.onlyNew) for (const { place } of own) weights.delete(place);
      const places = weights
        .top(scene.query.top)
        .map(([place]) => ({ id: place.id, probability: weights.share(place), reasons: [reasonFor(place)] }));
      return { ranking: rankingOf(places) };
    },
  });
}

const placesOf = (stops: Stop[]) => Tally.of(stops, ({ place }) => place);

/** A weaker kind of evidence gets this share of the weight of the kind before it. */
const BACK_OFF = 0.1;

export const popular = baseline("popular", "The places with the most visits by anyone.", (_, { view }) => {
  const weights = new Tally<Place>();
  for (const place of view.places()) weights.add(place, view.visitsTo(place).length);
  return { weights, reasonFor: (place) => `${counted(weights.count(place), "visit")} by anyone` };
});

export const mostVisited = baseline("most-visited", "The user's own places by count, ties to the latest.", (own) => {
  const weights = placesOf(own);
  return { weights, reasonFor: (place) => `${weights.count(place)} of ${counted(own.length, "visit")}` };
});

export const markov = baseline(
  "markov",
  "Where the user went next from the last place, backing off to their counts and then to other people's moves.",
  (own, { view }) => {
    const last = own[0]?.place;
    const moves = placesOf(own.filter(({ previous }) => previous?.place === last));
    const levels = [moves, placesOf(own), placesOf(last ? view.visitsAfter(last).last(Infinity) : [])];
    const weights = new Tally<Place>();
    for (const [depth, level] of levels.entries()) {
      for (const place of level.keys()) weights.add(place, level.share(place) * BACK_OFF ** depth);
    }
    return { weights, reasonFor: (place) => `${moves.count(place)} of ${counted(moves.total, "move")} from there` };
  },
);

export const nearest = baseline("nearest", "The places nearest to the last one, itself first.", (own, scene) => {
  const { view, query } = scene;
  const count = query.top + (query.onlyNew ? placesOf(own).size : 0);
  const places = own[0] ? view.nearest(own[0].place, count) : [];
  const weights = new Tally<Place>();
  for (const [at, place] of places.entries()) weights.add(place, 1 / (at + 1));
  return { weights, reasonFor: (place) => `number ${places.indexOf(place) + 1} by distance from the last place` };
});

const KERNEL_HOURS = 1.5;
const OTHER_KIND_OF_DAY = 0.25;

export const timeAware = baseline(
  "time-aware",
  "The user's own places, counting visits by how near they were to this time of day and kind of day.",
  (own, { query }) => {
    // With the time hidden, the last visit is the best guess at it.
    const now = { atMs: query.atMs ?? own[0]?.atMs ?? 0, offsetMin: query.offsetMin };
    const [hour, weekend] = [localHour(now), isWeekend(localDay(now))];
    const weights = new Tally<Place>();
    for (const stop of own) {
      const nearness = Math.exp(-0.5 * (hoursApart(stop.hour, hour) / KERNEL_HOURS) ** 2);
      weights.add(stop.place, nearness * (isWeekend(stop.day) === weekend ? 1 : OTHER_KIND_OF_DAY) + BACK_OFF ** 2);
    }
    const near = placesOf(own.filter((stop) => hoursApart(stop.hour, hour) <= 2));
    return { weights, reasonFor: (place) => `${counted(near.count(place), "visit")} within 2 h of this time of day` };
  },
);

export const BASELINES = [popular, mostVisited, markov, nearest, timeAware];
