// whither predict --user ID --at TIME --topology examples/custom-agent.ts
import { defineAgent, defineTopology, topologyOf } from "whither";

const WEEK_MS = 7 * 24 * 3_600_000;
const WINDOW_MS = 3_600_000;
const BOOST = 1.5;

const lastWeek = defineAgent({
  name: "last-week",
  description: "Favours the places where the user was at this hour a week ago.",
  needs: ["ranking"],
  writes: ["ranking"],
  // The view ends at the query's time, so nothing gathered here can be from the future.
  gather({ scene: { query, view } }) {
    if (query.atMs === null) return [];
    const thenMs = query.atMs - WEEK_MS;
    const stops = view
      .before(thenMs + WINDOW_MS)
      .visitsBy(query.user)
      .last(10);
    return stops.filter(({ atMs }) => atMs >= thenMs - WINDOW_MS).map(({ place }) => place.id);
  },
  local(ids, { board }) {
    const ranking = board.ranking!;
    const boosted = ranking.places.map(({ id, probability, reasons }) =>
      ids.includes(id)
        ? { id, probability: probability * BOOST, reasons: [...reasons, "there at this hour last week"] }
        : { id, probability, reasons },
    );
    const added = boosted.reduce((sum, { probability }, at) => sum + probability - ranking.places[at]!.probability, 0);
    const places = boosted.map((place) => ({ ...place, probability: place.probability / (1 + added) }));
    return { ranking: { ...ranking, places: places.sort((first, second) => second.probability - first.probability) } };
  },
});

const full = topologyOf("full");
const topology = defineTopology({
  name: "with-last-week",
  extends: full,
  steps: [...full.steps, "last-week"],
  agents: [lastWeek],
});
export default topology;

/** For langgraph.json. It is a function, so that only Studio opens Studio's workspace. */
export const graph = async () => (await import("whither/studio")).studioGraph(topology);
