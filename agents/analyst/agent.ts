import { z } from "zod";
import { SHOWN, secondOpinionPrompt } from "../../prompts/second-opinion.ts";
import type { Ballot, Ranking } from "../../src/domain/decisions.ts";
import { defineAgent, type Turn, type WithChat } from "../agent.ts";
import { averaged } from "../vote.ts";
import { blendOpinion } from "./opinion.ts";

const options = z.object({
  leaders: z.int().min(2).max(20).default(12).describe("How many of the ranking's places the model sees."),
  evidence: z
    .enum(SHOWN)
    .default("dated")
    .describe("What it is told of each: the user's dated visits, other people's visits, or only name and distance."),
  tools: z.boolean().default(false).describe("Whether it may look things up in the history."),
});

async function consult(
  ranking: Ranking,
  ballots: Ballot[],
  turn: WithChat<Turn<unknown, z.output<typeof options>>>,
  weight?: number,
) {
  const { leaders, evidence: shown, tools } = turn.options;
  if (ranking.places.length < 2) return undefined;
  const { historyTools } = tools ? await import("../history-tools.ts") : {};
  const toolsFor = historyTools && ((candidates: Parameters<typeof historyTools>[1]) => historyTools(turn, candidates));
  return { ranking: await blendOpinion(ranking, turn, { leaders, shown, ballots, toolsFor, weight }) };
}

/** On `llm` the model's probabilities replace the leaders'; on `hybrid` they are blended with them. */
export const analyst = defineAgent({
  name: "analyst",
  description: "Asks a chat model for its probabilities among the ranking's leaders.",
  needs: ["ranking"],
  uses: ["ballots"],
  writes: ["ranking"],
  options,
  prompts: [secondOpinionPrompt],
  // The ranking that it starts from is a ballot too, and showing that would answer for the model.
  gather: ({ board }) => board.ballots.filter(({ voter }) => voter !== board.ranking.by),
  local: (_, { board }) => ({ ranking: board.ranking }),
  llm: (ballots, turn) => consult(turn.board.ranking, ballots, turn, 1),
  hybrid: (ballots, turn) => consult(turn.board.ranking, ballots, turn),
});

export const judge = defineAgent({
  name: "judge",
  description: "Shows a chat model what the selectors answered, and lets it decide. With no model it is a vote.",
  needs: ["ballots"],
  writes: ["ranking"],
  options,
  prompts: [secondOpinionPrompt],
  gather: ({ board }) => averaged(board.ballots),
  local: (ranking) => ({ ranking }),
  llm: (ranking, turn) => consult(ranking, turn.board.ballots, turn, 1),
  hybrid: (ranking, turn) => consult(ranking, turn.board.ballots, turn),
});
