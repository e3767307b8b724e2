import type { StructuredToolInterface } from "@langchain/core/tools";
import { type CandidateRecord, type SecondOpinionEvidence, secondOpinionPrompt } from "../../prompts/second-opinion.ts";
import { seededRandom, shuffled } from "../../src/collections/random.ts";
import type { Ballot, Ranking } from "../../src/domain/decisions.ts";
import type { Scene } from "../../src/domain/scene.ts";
import type { Place } from "../../src/domain/view.ts";
import { formatPercent } from "../../src/domain/wording.ts";
import { blended, blendWeight } from "../../src/ranker/blend.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import type { Turn, WithChat } from "../agent.ts";
import { modelSays, occasionOf, placesOf, withPlaces } from "../prompt-evidence.ts";

const RECENT_VISITS = 10;

export interface OpinionRequest {
  /** How many of the ranking's places the model sees. */
  leaders: number;
  shown?: SecondOpinionEvidence["shown"];
  ballots?: Ballot[];
  toolsFor?: ((candidates: Place[]) => StructuredToolInterface[]) | undefined;
  /** How far the model's probabilities replace the ranking's. The default is what `fit` found for the model. */
  weight?: number | undefined;
}

function recordOf(place: Place, scene: Scene): CandidateRecord {
  const { now, habits, onward } = evidenceOf(scene);
  const visits = habits.stops.filter((stop) => stop.place === place);
  return {
    visits,
    followed: visits.filter(({ previous }) => previous?.place === now.last?.place).length,
    popularity: scene.view.visitsTo(place).length,
    othersFollowed: onward.counts.count(place),
  };
}

/** Asks the model for its probabilities among a ranking's leaders, and blends them in. */
export async function blendOpinion(ranking: Ranking, { scene, chat }: WithChat<Turn>, request: OpinionRequest) {
  const { leaders, shown = "dated", ballots = [], toolsFor, weight = blendWeight(scene, chat.model) } = request;
  // The same question would get the same answer, which must not count twice.
  const opinion = [chat.model, shown, ...(toolsFor ? ["tools"] : []), ...ballots.map(({ voter }) => voter)].join(" ");
  const { blendedWith = [] } = ranking;
  if (weight < 1 && blendedWith.includes(opinion)) return ranking;
  const trail = scene.view.visitsBy(scene.query.user);
  const asked = ranking.places.slice(0, leaders);
  const places = placesOf(scene, asked.map(({ id }) => id).sort());
  const candidates = shuffled(places, seededRandom(trail.length));
  const evidence = {
    ...occasionOf(scene, 0),
    candidates: new Map(candidates.map((place) => [place, recordOf(place, scene)])),
    shown,
    note: scene.query.note,
    recent: trail.last(RECENT_VISITS),
    answers: ballots.map(({ voter, places }) => ({ voter, opinions: withPlaces(scene, places) })),
  };
  const opinions = await chat.ask(secondOpinionPrompt, evidence, { tools: toolsFor?.(candidates) });

  const picks = opinions.map(({ place, probability }) => ({ id: place.id, probability }));
  chat.record.picks = picks;
  if (weight === 0) {
    chat.record.notice =
      "In fitting, this model's opinion did not help, so it has no weight. --engine local saves its tokens.";
    return ranking;
  }
  const moved = blended(asked, picks, weight).map((place) => {
    const said = picks.find(({ id }) => id === place.id);
    return said ? { ...place, reasons: [...place.reasons, modelSays(formatPercent(said.probability))] } : place;
  });
  const all = [...moved, ...ranking.places.slice(leaders)];
  return {
    ...ranking,
    blendedWith: [...blendedWith, opinion],
    places: all.sort((one, other) => other.probability - one.probability),
  };
}
