import { best } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import type { Scene } from "../domain/scene.ts";
import type { Place } from "../domain/view.ts";
import { WINDOW } from "./options.ts";
import { notTrained, sidModelOf } from "./sid-model.ts";

const NEIGHBOURS = 6;
/** Neighbours share this many leading codes with a place in the window. */
const NEIGHBOUR_LEVELS = 2;

/**
 * How far each feature moves a place's log-odds, fitted by maximum likelihood on New York's validation period. The
 * features count the window's visits to other places that share one code and two, and mark a code shared with the last.
 */
const WEIGHTS = { visited: [0.02, -0.11, -0.05], unvisited: [0.26, -0.19, -0.24] };

/** What shared id prefixes tell a ranker that knows no ids. */
export interface Kinship {
  /** Places outside the window that are worth weighing. */
  neighbours: Place[];
  featuresOf(place: Place): number[];
  /** To be added to a place's score. */
  adjustmentOf(place: Place): number;
}

/** Undefined for a time that the ids' training has seen. */
export function kinshipOf(scene: Scene): Kinship | undefined {
  const model = sidModelOf(scene);
  if (!model) throw notTrained();
  if (model === "too-late") return undefined;
  const { view, query } = scene;
  const ids = model.table.asOf(view);
  const window = view.visitsBy(query.user).last(WINDOW);
  const own = Tally.of(window, ({ place }) => place);
  const [firsts, pairs] = [1, NEIGHBOUR_LEVELS].map((length) =>
    Tally.of(window, (stop) => String(ids.of(stop).slice(0, length))),
  ) as [Tally<string>, Tally<string>];
  const last = window.at(-1);

  const featuresOf = (place: Place) => {
    const id = ids.entryOf(place)?.id;
    if (!id || !last) return [0, 0, 0];
    return [
      Math.log1p(firsts.count(String(id[0])) - own.count(place)),
      Math.log1p(pairs.count(String(id.slice(0, NEIGHBOUR_LEVELS))) - own.count(place)),
      +(place !== last.place && id[0] === ids.of(last)[0]),
    ];
  };
  const kin = [...pairs].flatMap(([prefix, count]) =>
    ids
      .under(prefix.split(",").map(Number))
      .filter(({ place }) => !own.has(place))
      .map(({ place, visits }) => ({ place, promise: count * visits })),
  );
  return {
    neighbours: best(kin, NEIGHBOURS, ({ promise }) => promise).map(({ place }) => place),
    featuresOf,
    adjustmentOf(place) {
      const weights = own.has(place) ? WEIGHTS.visited : WEIGHTS.unvisited;
      return featuresOf(place).reduce((sum, value, at) => sum + value * weights[at]!, 0);
    },
  };
}
