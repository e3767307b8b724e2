// Scores day-ahead forecasts against repeating the same weekday of the week before.
// tsx bench/forecast.ts FILE... --from 2012-11-10 --until 2012-12-21 [--limit 4000] [--min-chance 0.2]
import { parseArgs } from "node:util";
import { DEFAULT_SEED, seededRandom, shuffled } from "../src/collections/random.ts";
import { getOrCreate } from "../src/collections/tally.ts";
import { DAY_MS, formatInstant, localHour } from "../src/domain/time.ts";
import { quantile } from "../src/eval/metrics.ts";
import { forecast } from "../src/forecast/forecast.ts";
import { forecastInputSchema } from "../src/forecast/schemas.ts";
import { Whither } from "../src/workspace/whither.ts";

/** A user is forecast on a day if they were seen in this many days before it. Whether they go out is not known. */
const ACTIVE_DAYS = 14;
const RESAMPLES = 1000;
const RULES = { "place, within 1 h": 1, "place, that day": 24 };

const text = { type: "string" } as const;
const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { from: text, until: text, limit: text, "min-chance": text },
});
const [firstDay, endDay] = [values.from, values.until].map((date) => Date.parse(date ?? "") / DAY_MS) as [
  number,
  number,
];
if (!(firstDay < endDay)) throw new Error("Give --from and --until as dates, such as 2012-11-10.");

type Arrival = { place: { id: string }; hour: number };
interface Counts {
  matched: number;
  listed: number;
  real: number;
}

/** Pairs listed visits with real ones, each at most once. In time order, taking the earliest fit pairs the most. */
function score(listed: Arrival[], real: Arrival[], withinHours: number): Counts {
  const open = new Set(real);
  for (const { place, hour } of listed) {
    const fit = [...open].find((other) => other.place.id === place.id && Math.abs(other.hour - hour) <= withinHours);
    if (fit) open.delete(fit);
  }
  return { matched: real.length - open.size, listed: listed.length, real: real.length };
}

function total(all: Counts[]): Counts {
  const sum = (key: keyof Counts) => all.reduce((soFar, counts) => soFar + counts[key], 0);
  return { matched: sum("matched"), listed: sum("listed"), real: sum("real") };
}

const f1 = ({ matched, listed, real }: Counts) => (2 * matched) / (listed + real);

const whither = await Whither.open({ workspace: ":memory:" });
await whither.import(files);
const view = (await whither.scenes.current()).history.before(Infinity);
const random = seededRandom(DEFAULT_SEED);
const cases = view.users().flatMap((user) => {
  const stops = view.visitsBy(user).last(Infinity);
  return Array.from({ length: endDay - firstDay }, (_, at) => ({ user, stops, day: firstDay + at })).filter(({ day }) =>
    stops.some((stop) => stop.day < day && stop.day >= day - ACTIVE_DAYS),
  );
});
const chosen = shuffled(cases, random).slice(0, Number(values.limit ?? Infinity));

const METHODS = ["forecast", "likelyOnly", "lastWeek"] as const;
type Method = (typeof METHODS)[number];

const byUser = new Map<string, Record<Method | "real", Arrival[]>[]>();
const minChance = forecastInputSchema.shape.minChance.parse(values["min-chance"] && Number(values["min-chance"]));
for (const { user, stops, day } of chosen) {
  const { visits } = await forecast(whither, { user, from: formatInstant(day * DAY_MS).slice(0, 10), minChance });
  const listed = visits.map((visit) => ({ ...visit, hour: localHour({ ...visit, atMs: Date.parse(visit.at) }) }));
  getOrCreate(byUser, user, () => []).push({
    forecast: listed,
    likelyOnly: listed.filter(({ timeProbability }) => timeProbability >= minChance),
    lastWeek: stops.filter((stop) => stop.day === day - 7),
    real: stops.filter((stop) => stop.day === day),
  });
}
await whither.close();

console.log(`${chosen.length} of ${cases.length} user-days, ${byUser.size} users`);
const rows = Object.entries(RULES).flatMap(([rule, withinHours]) => {
  const countsByUser = (method: Method) =>
    [...byUser.values()].map((days) => total(days.map((day) => score(day[method], day.real, withinHours))));
  const baseline = countsByUser("lastWeek");
  return METHODS.map((method) => {
    const users = countsByUser(method);
    const gains = Array.from({ length: RESAMPLES }, () => {
      const drawn = users.map(() => Math.floor(random() * users.length));
      return f1(total(drawn.map((at) => users[at]!))) - f1(total(drawn.map((at) => baseline[at]!)));
    });
    const interval = [0.025, 0.975].map((share) => quantile(gains, share)!.toFixed(3)).join(" to ");
    const counts = total(users);
    const { matched, listed, real } = counts;
    const [precision, recall, F1] = [matched / listed, matched / real, f1(counts)].map((share) => +share.toFixed(3));
    return { rule, method, listed, real, precision, recall, F1, "F1 gain, 95%": interval };
  });
});
console.table(rows);
