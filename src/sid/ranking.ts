import { best } from "../collections/sorted.ts";
import { leftOver, type Ranking, rankingOf } from "../domain/decisions.ts";
import { labelOf } from "../domain/prediction.ts";
import type { Scene } from "../domain/scene.ts";
import { hoursApart, localHour } from "../domain/time.ts";
import { counted } from "../domain/wording.ts";
import type { Question } from "./examples.ts";
import type { Generated } from "./generator.ts";
import type { Ids } from "./id-trie.ts";
import { WINDOW } from "./options.ts";
import { formatId, sharedLevels } from "./semantic-id.ts";
import type { SidModel } from "./sid-model.ts";

const NEAR_HOURS = 2;
/** The widest beam that a search for new places may ask for, however many places it must pass over. */
const MAX_COUNT = 512;

/** The query as a question about the user's last `window` visits. */
export function questionIn({ view, query: { user, atMs, offsetMin } }: Scene, window: number): Question {
  const stops = view.visitsBy(user).last(window);
  return { stops, before: stops.length, at: atMs === null ? null : { atMs, offsetMin } };
}

function reasonsFor({ place, id }: Generated, { stops, at }: Question, ids: Ids): string[] {
  const own = stops.filter((stop) => stop.place === place);
  const name = `semantic id ${formatId(id)}`;
  if (own.length > 0) {
    const near = at ? own.filter(({ hour }) => hoursApart(hour, localHour(at)) <= NEAR_HOURS).length : 0;
    const timely = near > 0 ? [`${near} within ${NEAR_HOURS} hours of this time of day`] : [];
    return [`${own.length} of the last ${counted(stops.length, "visit")}`, ...timely, name];
  }
  const [kin] = best(stops.toReversed(), 1, (stop) => sharedLevels(ids.of(stop), id));
  if (!kin || sharedLevels(ids.of(kin), id) === 0) return [name];
  return [`${name} starts like that of ${labelOf(kin.place)}, a recent visit`];
}

/** The generator's best places for a query. For new places only, the probabilities assume that it is one. */
export function rankByGenerator(model: SidModel, scene: Scene): Ranking {
  const { view, query } = scene;
  const question = questionIn(scene, WINDOW);
  const passed = query.onlyNew ? view.visitsBy(query.user).last(Infinity) : [];
  const visited = new Set(passed.map(({ place }) => place));
  const reached = model.generate(view, question, Math.min(MAX_COUNT, query.top + visited.size));
  const allowed = reached.filter(({ place }) => !visited.has(place));
  // Rounding must not leave less to share out than the allowed places hold.
  const total = Math.max(leftOver(reached.filter(({ place }) => visited.has(place))), 1 - leftOver(allowed));
  const ids = model.table.asOf(view);
  const places = allowed.slice(0, query.top).map((generated) => ({
    id: generated.place.id,
    probability: Math.min(1, generated.probability / total),
    reasons: reasonsFor(generated, question, ids),
  }));
  return { ...rankingOf(places), poolSize: allowed.length, outsidePool: leftOver(reached) };
}
