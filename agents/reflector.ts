import { type Action, critiquePrompt } from "../prompts/full.ts";
import type { Decision } from "../src/domain/blackboard.ts";
import type { Critique, Ranking } from "../src/domain/decisions.ts";
import { formatPercent } from "../src/domain/wording.ts";
import { POOL_SIZES } from "../src/ranker/pool.ts";
import { defineAgent, type Turn } from "./agent.ts";
import { modelSays, occasionOf, possiblePeers, withPlaces } from "./briefing.ts";
import { guidanceOf } from "./local-ranking.ts";

/** How many places and planned categories a model reviews. */
const SHOWN = 5;

type Remedy = Pick<Critique, "reason" | "widePool" | "focus">;

/** A change of input that could improve the ranking and has not been tried. */
function remedyFor(ranking: Ranking, { board, options, scene }: Turn): Remedy | undefined {
  const { widePool = false, focus = null } = board.critique ?? {};
  const unmet = ranking.unmet.find((category) => category !== focus);
  if (unmet) return { reason: `The pool holds no place for the planned ${unmet}.`, widePool: true, focus: unmet };
  const canWiden = !widePool && !scene.query.onlyNew && ranking.poolSize >= POOL_SIZES.usual.total;
  if (canWiden && ranking.outsidePool > options.critique.outsidePool) {
    const reason = `${formatPercent(ranking.outsidePool)} of the probability lies outside the pool.`;
    return { reason, widePool: true, focus };
  }
  return undefined;
}

/** The better attempt meets more of the plan, and failing that leaves less probability unplaced. */
function isBetter(attempt: Ranking, other: Ranking): boolean {
  return (attempt.unmet.length - other.unmet.length || attempt.outsidePool - other.outsidePool) < 0;
}

interface Review {
  attempts: number;
  best: Ranking;
  remedy: Remedy | undefined;
}

function conclude({ attempts, best, remedy }: Review, { board }: Turn): Decision {
  if (remedy) return { critique: { verdict: "retry", attempts, best, ...remedy } };
  const { widePool = false, focus = null } = board.critique ?? {};
  const kept = attempts > 1 ? `Kept the best of ${attempts} attempts: its` : "The";
  const reason = `${kept} pool holds ${formatPercent(1 - best.outsidePool)} of the probability.`;
  return { ranking: best, critique: { verdict: "accept", reason, attempts, widePool, focus, best: null } };
}

/** The reflector before the outcome. It has no label; what it does after the outcome is in lesson-writer.ts. */
export const reflector = defineAgent<Review>({
  name: "reflector",
  description: "Accepts a ranking, or sends it back with a changed input.",
  needs: ["ranking"],
  writes: ["critique", "ranking"],
  gather(turn) {
    const latest = turn.board.ranking!;
    const earlier = turn.board.critique?.best;
    const attempts = (turn.board.critique?.attempts ?? 0) + 1;
    const best = earlier && !isBetter(latest, earlier) ? earlier : latest;
    return { attempts, best, remedy: attempts > turn.options.critique.retries ? undefined : remedyFor(latest, turn) };
  },
  local: conclude,
  async llm(review, turn) {
    const { scene, board, options, chat } = turn;
    const { widePool = false, focus = null } = board.critique ?? {};
    const planned = guidanceOf(turn).categories.slice(0, SHOWN);
    const actions: Action[] = [
      { kind: "accept" },
      ...(widePool || scene.query.onlyNew ? [] : [{ kind: "widen" as const }]),
      ...planned.flatMap(({ category }) => (category === focus ? [] : [{ kind: "focus" as const, category }])),
    ];
    if (review.attempts > options.critique.retries || actions.length < 2) return undefined;
    const { places, outsidePool } = board.ranking!;
    const leaders = withPlaces(scene, places.slice(0, SHOWN));
    const evidence = {
      ...occasionOf(scene, 0),
      intention: board.intent?.summary,
      planned,
      leaders,
      outsidePool,
      actions,
    };
    const prompt = critiquePrompt.write(evidence, options.prompts.critique);
    const { action, reason } = await chat.ask(prompt, { others: possiblePeers(turn) });
    const remedy = {
      reason: modelSays(reason),
      widePool: true,
      focus: action.kind === "focus" ? action.category : focus,
    };
    return conclude({ ...review, remedy: action.kind === "accept" ? undefined : remedy }, turn);
  },
});
