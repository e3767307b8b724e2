import { z } from "zod";
import { best } from "../src/collections/sorted.ts";
import { Tally } from "../src/collections/tally.ts";
import { type Ballot, type Ranking, rankingOf } from "../src/domain/decisions.ts";
import { defineAgent } from "./agent.ts";
import { entryFor } from "./settings.ts";

/** The weighted mean of the ballots' probabilities. If every weight is 0, they count alike. */
export function averaged(ballots: Ballot[], weights: Record<string, number> = {}): Ranking {
  const given = ballots.map((ballot) => ({ ...ballot, weight: entryFor(weights, [ballot.voter]) ?? 1 }));
  const counted = given.some(({ weight }) => weight > 0) ? given.filter(({ weight }) => weight > 0) : undefined;
  if (!counted) return ballots.length > 0 ? averaged(ballots) : rankingOf([]);
  if (counted.length === 1) return rankingOf(counted[0]!.places);
  const total = counted.reduce((sum, { weight }) => sum + weight, 0);
  const chances = new Tally<string>();
  for (const { places, weight } of counted) {
    for (const { id, probability } of places) chances.add(id, (probability * weight) / total);
  }
  const reasonsFor = (id: string) => {
    const votes = counted.flatMap(({ voter, places }) => {
      const rank = places.findIndex((place) => place.id === id);
      return rank < 0 ? [] : { voter, rank, reasons: places[rank]!.reasons };
    });
    const voters = [...new Set(votes.map(({ voter }) => voter))];
    const ranksBy = (name: string) => votes.flatMap(({ voter, rank }) => (voter === name ? rank + 1 : []));
    return [
      ...best(votes, 1, ({ rank }) => -rank)[0]!.reasons,
      ...voters.map((voter) => `number ${ranksBy(voter).join(", ")} for ${voter}`),
    ];
  };
  const places = chances.top(chances.size);
  return rankingOf(places.map(([id, sum]) => ({ id, probability: Math.min(1, sum), reasons: reasonsFor(id) })));
}

export const vote = defineAgent({
  name: "vote",
  description: "Averages the probabilities of the selectors before it.",
  needs: ["ballots"],
  writes: ["ranking"],
  options: z.object({
    weights: z
      .record(z.string(), z.number().min(0))
      .default({})
      .describe("By step id, for each of its ballots; 1 if left out."),
  }),
  faultsIn: ({ weights }, ids) =>
    Object.keys(weights).flatMap((id) => (ids.includes(id) ? [] : `"weights" names "${id}", which is not a step`)),
  local: (_, { board, options }) => ({ ranking: averaged(board.ballots, options.weights) }),
});
