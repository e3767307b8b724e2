export { activityPlanner } from "../agents/activity-planner/agent.ts";
export { type Agent, type Board, defineAgent, type Outcome, type Turn } from "../agents/agent.ts";
export { analyst, judge } from "../agents/analyst/agent.ts";
export type { Services } from "../agents/executor.ts";
export { sidSelector } from "../agents/gnpr-sid/selector.ts";
export { historyTools } from "../agents/history-tools.ts";
export { AGENTS } from "../agents/index.ts";
export { intention } from "../agents/intention/agent.ts";
export { locationSelector } from "../agents/location-selector/agent.ts";
export { profiler } from "../agents/profiler/agent.ts";
export { reflector } from "../agents/reflector/agent.ts";
export { vote } from "../agents/vote.ts";
export type { Observation } from "../graphs/feedback-graph.ts";
export { agentNode, type Node, openNode, reportNode, type Update } from "../graphs/nodes.ts";
export { mermaidOf, type Outline, outlineOf } from "../graphs/outline.ts";
export { buildPredictionGraph } from "../graphs/prediction-graph.ts";
export { outputSchema, type State, stateSchema } from "../graphs/state.ts";
export { TOPOLOGIES } from "../graphs/topologies/index.ts";
export {
  defineTopology,
  type GraphFactory,
  type Topology,
  type TopologyInput,
  topologyOf,
} from "../graphs/topology.ts";
export { definePrompt } from "../prompts/define.ts";
export { jsonReply, rankedReply, writtenReply } from "../prompts/replies.ts";
export { describeOccasion, describeVisits, listPlaces, quote } from "../prompts/wording.ts";
export type { ChatModel, EmbeddingModel } from "./chat/model.ts";
export type { Blackboard, Decision } from "./domain/blackboard.ts";
export type { ImportRecord, Merged, PlaceCorrection, Removed, Undone, VisitKey } from "./domain/corrections.ts";
export {
  type Ballot,
  type Intention,
  type Plan,
  type Profile,
  type Ranking,
  rankingOf,
  type Step,
} from "./domain/decisions.ts";
export { type ErrorCode, WhitherError } from "./domain/errors.ts";
export { type PredictedPlace, type Prediction, predictionSchema } from "./domain/prediction.ts";
export type { ChatEvent } from "./domain/prompt.ts";
export { type QueryInput, queryInputSchema } from "./domain/query.ts";
export type { Scene } from "./domain/scene.ts";
export type { TraceEvent } from "./domain/trace.ts";
export type { Transcript, TranscriptEntry } from "./domain/transcript.ts";
export type { Place, Stop, Trail, View } from "./domain/view.ts";
export type { VisitInput } from "./domain/visit.ts";
export { compareRuns } from "./eval/compare.ts";
export { type EvaluateOptions, evaluate } from "./eval/evaluate.ts";
export { readRunLog, type Summary } from "./eval/run-log.ts";
export type { SearchResult } from "./eval/search/result.ts";
export { type SearchOptions, search } from "./eval/search/search.ts";
export type { SettingsInput as EvalSettings } from "./eval/settings.ts";
export { expandSweep } from "./eval/sweep/grid.ts";
export { sweep } from "./eval/sweep/sweep.ts";
export { dimensionOf } from "./eval/sweep/vary.ts";
export { exportPredictions, exportVisits } from "./export/export.ts";
export { PREDICTIONS_EXPORT, VISITS_EXPORT } from "./export/kinds.ts";
export type { FitReport } from "./fit/fit.ts";
export { readCalendar } from "./forecast/calendar.ts";
export { type Forecast, type ForecastInput, forecastSchema } from "./forecast/schemas.ts";
export type { ImportOptions, ImportReport } from "./import/import-files.ts";
export type { TrackReport } from "./import/stays/tracks.ts";
export { whitherTools } from "./mcp/langchain-tools.ts";
export type { AssistantOptions } from "./mcp/tools.ts";
export { writeOutput } from "./output/write.ts";
export { copyWorkspace } from "./store/copy.ts";
export type { Forgotten, Retention, Status } from "./store/store.ts";
export { flushTraces, type Tracing } from "./tracing/destination.ts";
export { type ConformanceCheck, conformanceChecks } from "./workspace/conformance.ts";
export { DEMO_QUERY, openDemo } from "./workspace/demo.ts";
export type { IntentionEdit } from "./workspace/intention-edit.ts";
export { exportMemory, lessonRetriever } from "./workspace/lessons.ts";
export { loadTopology } from "./workspace/load-topology.ts";
export type { ListedLesson } from "./workspace/memory.ts";
export { predictionFrom, type ResumeOptions, type RunOptions } from "./workspace/runs.ts";
export { findSemanticIds, type SidReport, type SidRow, trainSemanticIds } from "./workspace/sid.ts";
export { type TuningExample, tuningSetOf, tuningText } from "./workspace/sid-export.ts";
export type { Checkpoint } from "./workspace/thread.ts";
export { Whither, type WhitherOptions } from "./workspace/whither.ts";
