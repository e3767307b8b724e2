import { Tally } from "../../src/collections/tally.ts";
import { type RankedPlace, rankingOf } from "../../src/domain/decisions.ts";
import { defineAgent } from "../agent.ts";

/** Selectors that run side by side cannot share the ranking, so each leaves its places in the notes, under this. */
export const BALLOT_PREFIX = "ballot:";

export const vote = defineAgent({
  name: "vote",
  description: "Averages the probabilities of selectors that ran in parallel.",
  needs: ["notes"],
  writes: ["ranking"],
  gather: ({ board }) =>
    Object.entries(board.notes)
      .filter(([key]) => key.startsWith(BALLOT_PREFIX))
      .map(([key, places]) => ({ voter: key.slice(BALLOT_PREFIX.length), places: places as RankedPlace[] })),
  local(ballots, { scene }) {
    const chances = new Tally<string>();
    for (const { places } of ballots) {
      for (const { id, probability } of places) chances.add(id, probability / ballots.length);
    }
    const reasonsFor = (id: string) =>
      ballots.flatMap(({ voter, places }) => {
        const rank = places.findIndex((place) => place.id === id) + 1;
        return rank > 0 ? `number ${rank} for ${voter}` : [];
      });
    const places = chances.top(scene.query.top);
    return { ranking: rankingOf(places.map(([id, probability]) => ({ id, probability, reasons: reasonsFor(id) }))) };
  },
});
