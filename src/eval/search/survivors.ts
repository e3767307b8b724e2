import { gaussian, type Random } from "../../collections/random.ts";
import { sum } from "../../collections/sum.ts";
import { groupBy } from "../filters.ts";
import { gainOf } from "../metrics.ts";
import { bySimplicity, differenceOf, leaderOf, preferred, type Standing } from "./standings.ts";

/** On fewer cases, equal answers and clear losses can both be luck. */
const ENOUGH_CASES = 100;
const SCENARIOS = 200;

/**
 * What each candidate's score might be on other cases, by the multiplier bootstrap. The reciprocal rank is counted with
 * the metric, since it tells candidates apart on cases that both hit or both miss.
 */
function scenariosOf(standings: Standing[], random: Random): number[][] {
  const signals = standings.map(({ gains, outcomes }) =>
    gains.map((gain, at) => gain + gainOf("mrr20", outcomes[at]!)),
  );
  const weights = Array.from({ length: SCENARIOS }, () => Float64Array.from(signals[0]!, () => gaussian(random)));
  return signals.map((signal) => {
    const total = sum(signal);
    const usual = total / signal.length;
    return weights.map((weight) => signal.reduce((score, value, at) => score + weight[at]! * (value - usual), total));
  });
}

function withoutTwinsAndLosers(standings: Standing[]): Standing[] {
  const twins = groupBy(standings.toSorted(bySimplicity), ({ outcomes }) =>
    outcomes.map(({ answer }) => answer).join(),
  );
  const leader = leaderOf(standings.filter(({ withinCaps }) => withinCaps === "yes"));
  return [...twins.values()]
    .map((same) => same.find(({ withinCaps }) => withinCaps === "yes") ?? same[0]!)
    .filter((standing) => !leader || (differenceOf(standing, leader).high ?? 0) >= 0);
}

/**
 * At most `count` candidates for the next round, the starting point among them.
 *
 * The highest scores alone would be near copies of one lucky candidate, since all met the same cases. So each is added
 * for how much it raises the best score among those kept, over many scenarios: one that differs is worth more than a copy.
 */
export function survivorsOf(standings: Standing[], count: number, random: Random): Standing[] {
  const affordable = standings.filter(({ withinCaps }) => withinCaps !== "no");
  const hasEnough = standings[0]!.outcomes.length >= ENOUGH_CASES;
  const open = new Set((hasEnough ? withoutTwinsAndLosers(affordable) : affordable).toSorted(bySimplicity));
  const scenarios = new Map(scenariosOf(standings, random).map((scores, at) => [standings[at]!, scores]));
  const kept = new Set<Standing>();
  let best: number[] = Array(SCENARIOS).fill(-1e9);
  const bestWith = (standing: Standing) => scenarios.get(standing)!.map((score, at) => Math.max(score, best[at]!));
  const keep = (standing: Standing) => {
    kept.add(standing);
    open.delete(standing);
    if (standing.withinCaps === "yes" || standing.candidate !== 0) best = bestWith(standing);
  };

  for (const standing of [standings[0], preferred(standings)]) if (standing) keep(standing);
  while (kept.size < count && open.size > 0) {
    const worths = [...open].map((standing) => ({ standing, worth: sum(bestWith(standing)) }));
    keep(
      worths.sort((one, other) => other.worth - one.worth || sum(other.standing.gains) - sum(one.standing.gains))[0]!
        .standing,
    );
  }
  return standings.filter((standing) => kept.has(standing));
}
