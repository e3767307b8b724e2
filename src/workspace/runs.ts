import { randomUUID } from "node:crypto";
import { Overwrite, type StateSnapshot } from "@langchain/langgraph";
import type { Services } from "../../agents/executor.ts";
import type { State } from "../../graphs/state.ts";
import { topologyOf } from "../../graphs/topologies/index.ts";
import { findAgent, type Topology } from "../../graphs/topology.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { Query, QueryInput } from "../domain/query.ts";
import type { Emit, TraceEvent } from "../domain/trace.ts";
import type { Store, StoredPrediction } from "../store/store.ts";
import { graphSet } from "./graph-set.ts";
import { applyEdit, type IntentionEdit, intentionEditSchema } from "./intention-edit.ts";
import { StepSaver } from "./step-saver.ts";

export interface RunOptions {
  /** A built-in's name, or your own. A run with your own must be given it again to resume or fork. */
  topology?: string | Topology;
  signal?: AbortSignal;
  /** The agent after which to pause. */
  pauseAfter?: string;
  /** Hears the agents' events, which the run then does not yield. It is the quicker way to get them. */
  onEvent?: Emit;
}

export interface ResumeOptions extends RunOptions {
  /** Replaces the intention, and runs the agents after it again. */
  intention?: IntentionEdit;
}

export interface Checkpoint {
  id: string;
  /** The agents that run next; none once the prediction is made. */
  next: string[];
  state: Partial<State>;
}

const threadOf = (id: string, checkpoint?: string) => ({ configurable: { thread_id: id, checkpoint_id: checkpoint } });

function checkPause(topology: Topology, { pauseAfter }: RunOptions): void {
  if (pauseAfter === undefined || topology.steps.includes(pauseAfter)) return;
  const remedy = `Give "pauseAfter" one of: ${topology.steps.join(", ")}.`;
  throw new WhitherError("invalid-input", `There is no agent "${pauseAfter}" to pause after.`, remedy);
}

/**
 * Checkpointed predictions, one thread each. Every method that runs agents yields their events, ending with
 * "prediction" or "paused".
 */
export class Runs {
  readonly #store: Store;
  readonly #services: Services;
  readonly #graphOf: ReturnType<typeof graphSet>;
  readonly #nowMs: () => number;

  constructor(store: Store, services: Services, nowMs: () => number) {
    this.#store = store;
    this.#services = services;
    this.#graphOf = graphSet(services, new StepSaver(store.checkpointer));
    this.#nowMs = nowMs;
  }

  /** Give an `id` to be able to resume a run that dies before it reports one. */
  async *start(input: QueryInput, options: RunOptions & { id?: string } = {}): AsyncGenerator<TraceEvent> {
    const topology = topologyOf(options.topology);
    checkPause(topology, options);
    const resolved = await this.#services.scenes.resolve(input);
    const { user, atMs } = resolved;
    if (options.id !== undefined && (await this.#store.prediction(options.id))) {
      throw new WhitherError(
        "invalid-input",
        `The run "${options.id}" already exists.`,
        "Resume it, or use another id.",
      );
    }
    const id = options.id ?? randomUUID();
    const record = { id, user, atMs, topology: topology.name, createdMs: this.#nowMs(), result: null };
    await this.#store.savePredictions([record]);
    yield* this.#run(id, topology, input, options, resolved);
  }

  /** Goes on with a run that was paused or killed. A finished one yields its prediction again. */
  async *resume(id: string, options: ResumeOptions = {}): AsyncGenerator<TraceEvent> {
    const { topology } = await this.#find(id, options);
    if (!(await this.#store.checkpointer.getTuple(threadOf(id)))) {
      throw new WhitherError("not-found", `The run "${id}" has no checkpoint.`, "Ask for the prediction again.");
    }
    if (options.intention) await this.#edit(id, topology, options.intention);
    yield* this.#run(id, topology, null, options);
  }

  /** Runs on from a past checkpoint in a new thread, by default from just after the intention. */
  async *fork(id: string, options: ResumeOptions & { checkpoint?: string } = {}): AsyncGenerator<TraceEvent> {
    const { record } = await this.#find(id, options);
    const { checkpointer } = this.#store;
    const from = options.checkpoint ?? (await this.checkpoints(id, options)).find(({ state }) => state.intent)?.id;
    const source = from === undefined ? undefined : await checkpointer.getTuple(threadOf(id, from));
    if (!source?.metadata) {
      const wanted = options.checkpoint ? `"${options.checkpoint}"` : "with an intention";
      throw new WhitherError(
        "not-found",
        `The run "${id}" has no checkpoint ${wanted}.`,
        "Name one of its checkpoints.",
      );
    }
    const copy = { ...record, id: randomUUID(), createdMs: this.#nowMs(), result: null };
    await this.#store.savePredictions([copy]);
    const thread = { configurable: { thread_id: copy.id, checkpoint_ns: "" } };
    await checkpointer.put(thread, source.checkpoint, source.metadata, source.checkpoint.channel_versions);
    yield* this.resume(copy.id, options);
  }

  /** Oldest first. */
  async checkpoints(id: string, options: Pick<RunOptions, "topology"> = {}): Promise<Checkpoint[]> {
    const { topology } = await this.#find(id, options);
    const snapshots: StateSnapshot[] = [];
    for await (const snapshot of this.#graphOf(topology).getStateHistory(threadOf(id))) snapshots.unshift(snapshot);
    return snapshots.map(({ config, next, values }) => ({
      id: config.configurable?.checkpoint_id,
      next,
      state: values,
    }));
  }

  /** What the workspace holds of a run, finished or not. */
  async record(id: string): Promise<StoredPrediction> {
    const record = await this.#store.prediction(id);
    if (record) return record;
    const remedy = "Use the id of a stored prediction; old ones are pruned.";
    throw new WhitherError("not-found", `There is no run "${id}".`, remedy);
  }

  async prediction(id: string): Promise<Prediction> {
    const { result } = await this.record(id);
    if (result) return result as Prediction;
    throw new WhitherError("not-found", `The run "${id}" has made no prediction yet.`, "Resume it.");
  }

  async #find(id: string, options: ResumeOptions) {
    const record = await this.record(id);
    const topology = topologyOf(options.topology ?? record.topology);
    if (topology.name !== record.topology) {
      throw new WhitherError("invalid-input", `The run "${id}" used "${record.topology}".`, "Give that topology.");
    }
    checkPause(topology, options);
    // A checkpoint holds the query alone, so the world must have been read before its agents go on.
    await this.#services.scenes.resolve({ user: record.user });
    return { record, topology };
  }

  async #edit(id: string, topology: Topology, input: IntentionEdit): Promise<void> {
    const edit = parseInput(intentionEditSchema, input, "The intention");
    const graph = this.#graphOf(topology);
    const { intent, steps = [] }: Partial<State> = (await graph.getState(threadOf(id))).values;
    const author = steps.findLastIndex(({ agent }) => findAgent(topology, agent)?.writes.includes("intent"));
    if (!intent || author < 0) {
      throw new WhitherError("invalid-input", `The run "${id}" has no intention yet.`, "Pause after the intention.");
    }
    const cleared = { plan: null, ranking: null, critique: null, prediction: null };
    const update = { ...cleared, intent: applyEdit(intent, edit), steps: new Overwrite(steps.slice(0, author + 1)) };
    await graph.updateState(threadOf(id), update, steps[author]!.agent);
  }

  async *#run(
    id: string,
    topology: Topology,
    input: QueryInput | null,
    options: RunOptions,
    resolved?: Query,
  ): AsyncGenerator<TraceEvent> {
    const { pauseAfter, signal, onEvent } = options;
    yield { type: "start", id, topology: topology.name };
    const graph = this.#graphOf(topology);
    const interruptAfter = pauseAfter === undefined ? undefined : [pauseAfter];
    let prediction: Prediction | undefined;
    let isKept: boolean | undefined;
    try {
      const config = { ...threadOf(id), signal, interruptAfter, context: { resolved, onEvent } };
      const events = await graph.stream(input, { ...config, streamMode: "custom" });
      for await (const event of events as AsyncIterable<TraceEvent>) {
        if (event.type === "prediction") prediction = event.prediction;
        else yield event;
      }
      if (!prediction) {
        const { next, values } = await graph.getState(threadOf(id));
        if (next.length > 0) return yield { type: "paused", id, next };
        prediction = { ...(values as State).prediction!, id };
      }
      isKept = await this.#store.finishPrediction(id, prediction);
    } finally {
      // A run that was forgotten or pruned on its way has written checkpoints since, which nothing else would find.
      if (!(isKept ?? (await this.#store.prediction(id)))) await this.#store.checkpointer.deleteThread(id);
    }
    yield { type: "prediction", prediction };
  }
}

/** Waits for a run's prediction. */
export async function predictionFrom(events: AsyncIterable<TraceEvent>): Promise<Prediction> {
  for await (const event of events) if (event.type === "prediction") return event.prediction;
  throw new WhitherError("invalid-input", "The run paused before its prediction.", "Resume it.");
}
