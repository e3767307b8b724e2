import { pMapIterable } from "p-map";
import type { Services } from "../../agents/executor.ts";
import { buildFeedbackGraph, type FeedbackGraph, type Judged, type Observation } from "../../graphs/feedback-graph.ts";
import { topologyOf } from "../../graphs/topologies/index.ts";
import type { ModelClient } from "../chat/client.ts";
import { connectModels, type ModelOptions, openModels } from "../chat/connect.ts";
import { parseInput } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { QueryInput } from "../domain/query.ts";
import { readTime, timeSchema } from "../domain/time.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { type VisitInput, visitInputSchema } from "../domain/visit.ts";
import { type FitOptions, type FitReport, fitLocal } from "../fit/fit.ts";
import { type ForecastOptions, forecast } from "../forecast/forecast.ts";
import type { Forecast, ForecastInput } from "../forecast/schemas.ts";
import { placeTime } from "../history/clocks.ts";
import type { ImportOptions, ImportReport } from "../import/import-files.ts";
import { openStore } from "../store/open.ts";
import type { Forgotten, Store } from "../store/store.ts";
import { flushTraces, type Tracing } from "../tracing/destination.ts";
import { Imports, Places, Visits } from "./corrections.ts";
import { graphSet, predictOnce } from "./graph-set.ts";
import { judgedPrediction } from "./judged-prediction.ts";
import { Memory } from "./memory.ts";
import { observedVisits } from "./observed-visits.ts";
import { predictionFrom, type RunOptions, Runs } from "./runs.ts";
import { StoredScenes } from "./stored-scenes.ts";

export interface WhitherOptions {
  /** A folder, a postgres:// URL, or ":memory:". The default is ".whither". */
  workspace?: string;
  /** False refuses a workspace that does not exist yet. */
  create?: boolean;
  nowMs?: () => number;
  /** Chat and embedding models. Nothing is sent unless one is named. */
  models?: ModelOptions;
  /** Where to send traces, location history and all. The default is WHITHER_TRACING, and else nowhere. */
  tracing?: Tracing;
}

const parseVisit = (input: VisitInput) => parseInput(visitInputSchema, input, "The visit");

/**
 * A workspace with the agents over it.
 *
 * @example
 * const whither = await Whither.open({ workspace: ".whither" });
 * await whither.import(["visits.csv"]);
 * const prediction = await whither.predict({ user: "349", at: "2012-12-21T08:30" });
 * await whither.close();
 */
export class Whither {
  readonly store: Store;
  readonly scenes: StoredScenes;
  /** Listing and undoing imports. */
  readonly imports: Imports;
  readonly visits: Visits;
  readonly places: Places;
  /** What graphs and nodes of your own are built over. */
  readonly services: Services;
  /** List, search and remove lessons. */
  readonly memory: Memory;
  /** Pause, resume and fork. */
  readonly runs: Runs;
  readonly feedback: FeedbackGraph;
  readonly #nowMs: () => number;
  readonly #graphOf: ReturnType<typeof graphSet>;

  static async open(options: WhitherOptions = {}): Promise<Whither> {
    const store = await openStore(options.workspace ?? ".whither", { create: options.create ?? true });
    try {
      return new Whither(store, await connectModels(options.models, store), options);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  private constructor(store: Store, models: Services["models"], options: WhitherOptions) {
    const { nowMs = Date.now } = options;
    let connecting: Promise<ModelClient> | undefined;
    this.store = store;
    this.#nowMs = nowMs;
    this.imports = new Imports(store);
    this.visits = new Visits(store, () => this.scenes.whole());
    this.places = new Places(store, () => this.scenes.whole());
    this.scenes = new StoredScenes(store);
    this.services = {
      scenes: this.scenes,
      models,
      tracing: options.tracing,
      connect: async () => {
        connecting ??= openModels(options.models, store);
        this.services.models = await connecting;
        return this.services.models;
      },
    };
    this.memory = new Memory(store, this.scenes, this.services);
    this.runs = new Runs(store, this.services, nowMs);
    this.#graphOf = graphSet(this.services);
    this.feedback = buildFeedbackGraph(this.services, {
      ...observedVisits(store, this.scenes, nowMs),
      predictionFor: judgedPrediction(this),
    });
  }

  /** Reads visit files into the workspace: all of them, or nothing. */
  async import(paths: string[], options?: ImportOptions): Promise<ImportReport> {
    const { importFiles } = await import("../import/import-files.ts");
    return importFiles(this.store, paths, options, this.#nowMs());
  }

  /** A checkpointed prediction, kept so that `observe` can judge it. */
  predict(query: QueryInput, options: Omit<RunOptions, "pauseAfter"> = {}): Promise<Prediction> {
    // Until it ends, nobody knows the id by which to resume it.
    return predictionFrom(this.runs.start(query, { onEvent() {}, deferred: options.id === undefined, ...options }));
  }

  /**
   * The same, as it happens.
   *
   * @example
   * for await (const event of whither.stream({ user: "349" })) {
   *   if (event.type === "agent-end") console.log(event.agent, event.decision);
   * }
   */
  stream(query: QueryInput, options: RunOptions = {}): AsyncIterable<TraceEvent> {
    return this.runs.start(query, options);
  }

  /** A prediction that leaves nothing in the workspace: the same graph, without checkpoints. */
  async preview(
    query: QueryInput,
    { topology, signal, callbacks, onEvent, context: settings }: Omit<RunOptions, "pauseAfter" | "id"> = {},
  ): Promise<Prediction> {
    const context = { ...settings, resolved: await this.scenes.resolve(query), onEvent };
    // The resolved query holds the inline visits, which LangGraph would check twice more.
    const { recent: _, ...input } = query;
    return predictOnce(this.#graphOf(topologyOf(topology)), input, { signal, callbacks, context });
  }

  /** Previews in input order, several at a time when a chat model is answering. */
  async *predictBatch(
    queries: Iterable<QueryInput> | AsyncIterable<QueryInput>,
    {
      concurrency = this.services.models?.lookahead ?? 1,
      ...options
    }: Omit<RunOptions, "pauseAfter"> & { concurrency?: number } = {},
  ): AsyncGenerator<Prediction> {
    yield* pMapIterable(queries, (query) => this.preview(query, options), { concurrency });
  }

  /** The likely visits over the next hours, with their times and falling confidence. Nothing is stored. */
  forecast(input: ForecastInput, options: ForecastOptions = {}): Promise<Forecast> {
    return forecast(this, input, options);
  }

  /** Records a visit, judges the prediction for it, and keeps the lessons of a miss. */
  async observe(
    visit: VisitInput,
    {
      topology,
      signal,
      callbacks,
      judged,
    }: Pick<RunOptions, "topology" | "signal" | "callbacks"> & { judged?: Judged } = {},
  ): Promise<Observation> {
    const context = { judged, topology: topology === undefined ? undefined : topologyOf(topology) };
    return (await this.feedback.invoke(parseVisit(visit), { context, signal, callbacks })).observation;
  }

  /** Adapts the local engine to the visits before `until`, and fills the memory from their latest misses. */
  async fit({ until, ...options }: Omit<FitOptions, "untilMs"> & { until?: string } = {}): Promise<FitReport> {
    const untilMs = until === undefined ? undefined : await this.instantOf(until);
    const { fitted, lessons, report } = await fitLocal((await this.scenes.current()).history, {
      models: this.services.models,
      ...options,
      untilMs,
    });
    await this.store.addLessons(lessons);
    await this.store.saveFitted([fitted]);
    return report;
  }

  /** Removes a person from the workspace, down to the bytes on disk. */
  forget(user: string): Promise<Forgotten> {
    return this.store.forget(user);
  }

  /** Reads a time that belongs to no user. Without an offset it is on the clock of the last visit before it. */
  async instantOf(time: string): Promise<number> {
    const typed = readTime(parseInput(timeSchema, time, `The time "${time}"`))!;
    return placeTime(typed, "", await this.scenes.whole()).atMs;
  }

  async close(): Promise<void> {
    await flushTraces();
    await this.store.close();
  }
}
