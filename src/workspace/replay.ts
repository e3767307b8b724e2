import type { Services } from "../../agents/executor.ts";
import type { RunContext } from "../../graphs/context.ts";
import { buildFeedbackGraph, type Judged, type Observation } from "../../graphs/feedback-graph.ts";
import { buildPredictionGraph } from "../../graphs/prediction-graph.ts";
import type { Topology } from "../../graphs/topology.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { QueryInput } from "../domain/query.ts";
import { formatInstant } from "../domain/time.ts";
import type { Visit, VisitInput } from "../domain/visit.ts";
import { resolveQuery, resolveVisit } from "../history/resolve.ts";
import { predictOnce } from "./graph-set.ts";
import type { WorkspaceData } from "./workspace-data.ts";

export interface Replay {
  predict(query: QueryInput, context?: RunContext): Promise<Prediction>;
  /** Learns from a visit that the history already holds. The lessons go to `keep`, by default the data's memory. */
  learn(visit: VisitInput, judged?: Judged): Promise<Observation>;
}

/** The two graphs over data that no workspace is behind: for going through visits that have already happened. */
export function openReplay(
  data: WorkspaceData,
  topology: Topology,
  others: Omit<Services, "scenes"> = {},
  keep: (lessons: Lesson[], visit: Visit) => void = (lessons) => data.memory.add(lessons),
): Replay {
  const { history } = data;
  const services: Services = {
    ...others,
    scenes: { resolve: async (input) => resolveQuery(input, history), open: (query) => data.open(query) },
  };
  const graph = buildPredictionGraph(topology, services);
  const predict = (query: QueryInput, context?: RunContext) => predictOnce(graph, query, { context });
  const feedback = buildFeedbackGraph(services, {
    resolveVisit: async (input) => resolveVisit(input, history.before(Infinity)),
    async predictionFor({ user, atMs }, note, { context }) {
      const input = context?.judged?.query ?? { user, at: formatInstant(atMs), note };
      const resolved = resolveQuery(input, history);
      return { query: resolved, prediction: context?.judged?.prediction ?? (await predict(input, { resolved })) };
    },
    async record(visit, lessons) {
      keep(lessons, visit);
      return false;
    },
  });
  return {
    predict,
    learn: async (visit, judged) => (await feedback.invoke(visit, { context: { judged, topology } })).observation,
  };
}
