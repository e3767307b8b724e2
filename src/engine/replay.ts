import type { Services } from "../../agents/executor.ts";
import { buildFeedbackGraph, type Judged, type Observation } from "../../graphs/feedback-graph.ts";
import type { RunContext } from "../../graphs/nodes.ts";
import { buildPredictionGraph } from "../../graphs/prediction-graph.ts";
import type { Topology } from "../../graphs/topology.ts";
import type { Lesson } from "../core/lesson.ts";
import type { Prediction } from "../core/prediction.ts";
import type { QueryInput } from "../core/query.ts";
import { formatInstant } from "../core/time.ts";
import type { Visit, VisitInput } from "../core/visit.ts";
import type { Knowledge } from "./knowledge.ts";
import { resolveQuery, resolveVisit } from "./resolve.ts";

export interface Replay {
  predict(query: QueryInput, context?: RunContext): Promise<Prediction>;
  /** Learns from a visit that the history already holds. The lessons go to `keep`, by default the knowledge's memory. */
  learn(visit: VisitInput, judged?: Judged): Promise<Observation>;
}

/** The two graphs over knowledge that no workspace is behind: for going through visits that have already happened. */
export function openReplay(
  knowledge: Knowledge,
  topology: Topology,
  others: Omit<Services, "world"> = {},
  keep: (lessons: Lesson[], visit: Visit) => void = (lessons) => knowledge.memory.add(lessons),
): Replay {
  const { history } = knowledge;
  const services: Services = {
    ...others,
    world: { resolve: async (input) => resolveQuery(input, history), open: (query) => knowledge.open(query) },
  };
  const graph = buildPredictionGraph(topology, services, { sealed: true });
  const predict = async (query: QueryInput, context?: RunContext) =>
    (await graph.invoke(query, { context })).prediction!;
  const feedback = buildFeedbackGraph(
    services,
    {
      resolveVisit: async (input) => resolveVisit(input, history.before(Infinity)),
      predictionFor: ({ user, atMs }) => predict({ user, at: formatInstant(atMs) }),
      async record(visit, lessons) {
        keep(lessons, visit);
        return false;
      },
    },
    { usual: topology, sealed: true },
  );
  return { predict, learn: async (visit, judged) => (await feedback.invoke(visit, { context: judged })).observation };
}
