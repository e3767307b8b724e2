import type { Ballot, Ranking, StepName } from "../src/domain/decisions.ts";

interface Rankings {
  ranking: Ranking | null;
  ballots: Ballot[];
}

/** How a step takes part. It revises the ranking if it needs that, and counts if it needs the ballots. */
export interface Voter extends Pick<StepName, "id" | "sample"> {
  needs: readonly string[];
}

/** A step's new ballot takes the place of its last. */
export function withBallots(held: Ballot[], added: Ballot[]): Ballot[] {
  return [...new Map([...held, ...added].map((ballot) => [`${ballot.sample} ${ballot.voter}`, ballot])).values()];
}

/** The standing ranking is a voter too, so that no selector is lost by running before the others. */
function standingBallot({ ranking }: Rankings, { id }: Voter): Ballot[] {
  return ranking && ranking.by !== id ? [{ voter: ranking.by ?? "edit", places: ranking.places }] : [];
}

/** The ballots that a step sees. Those that another step has counted are in that step's ranking. */
export function ballotsFor(state: Rankings, voter: Voter): Ballot[] {
  const counts = voter.needs.includes("ballots");
  const open = state.ballots.filter(({ countedBy = voter.id }) => !counts || countedBy === voter.id);
  return withBallots(open, standingBallot(state, voter));
}

/** What becomes of a step's ranking: a ballot if others rank beside it, and otherwise the standing ranking. */
export function filed(ranking: Ranking, state: Rankings, voter: Voter, isAmongOthers: boolean): Partial<Rankings> {
  const { id, sample, needs } = voter;
  if (isAmongOthers)
    return { ballots: [{ voter: id, ...(sample !== undefined && { sample }), places: ranking.places }] };
  if (needs.includes("ballots")) {
    return {
      ranking: { ...ranking, by: id },
      ballots: ballotsFor(state, voter).map((one) => ({ ...one, countedBy: id })),
    };
  }
  if (needs.includes("ranking")) return { ranking: { ...ranking, by: state.ranking?.by ?? id } };
  const ballots = standingBallot(state, voter);
  return { ranking: { ...ranking, by: id }, ...(ballots.length > 0 && { ballots }) };
}
