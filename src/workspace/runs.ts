import { randomUUID } from "node:crypto";
import type { Callbacks } from "@langchain/core/callbacks/manager";
import { Command } from "@langchain/langgraph";
import type { Services } from "../../agents/executor.ts";
import type { Settings } from "../../agents/settings.ts";
import { findAgent, ownAgentsOf } from "../../graphs/steps.ts";
import { BUILT_IN } from "../../graphs/topologies/built-in.ts";
import { type Topology, type TopologyChoice, topologyOf } from "../../graphs/topology.ts";
import { idOf } from "../../graphs/topology-schema.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { Query, QueryInput } from "../domain/query.ts";
import type { Emit, TraceEvent } from "../domain/trace.ts";
import { type Transcript, transcriptUpTo } from "../domain/transcript.ts";
import type { Store, StoredPrediction } from "../store/store.ts";
import { graphSet, noPrediction } from "./graph-set.ts";
import { type IntentionEdit, intentionEditSchema } from "./intention-edit.ts";
import { RunRecorder } from "./run-recorder.ts";
import { type Checkpoint, Thread, threadOf } from "./thread.ts";

export interface RunOptions {
  /** A built-in's name, or your own. A run with your own must be given it again to resume or fork. */
  topology?: TopologyChoice | undefined;
  /** Names the run, so that it can be resumed if it dies before it reports an id. */
  id?: string | undefined;
  signal?: AbortSignal | undefined;
  /** The id of the step after which to pause. */
  pauseAfter?: string | undefined;
  /** Hears the agents' events, which the run then does not yield. It is the quicker way to get them. */
  onEvent?: Emit | undefined;
  /** LangChain's callbacks, which see every node and every call of a model. */
  callbacks?: Callbacks | undefined;
  /** Settings for this run alone, as an assistant's in Studio: a model, an engine, prompts or any agent's options. */
  context?: Settings | undefined;
  /** Stores a new run's checkpoints only when it ends or pauses. That is quicker, but if it is killed it cannot be resumed. */
  deferred?: boolean | undefined;
  /** The program that makes the run, if that prunes its own. */
  madeBy?: string | undefined;
}

export interface ResumeOptions extends Omit<RunOptions, "id" | "deferred"> {
  /** Replaces the intention, and runs the agents after it again. */
  intention?: IntentionEdit | undefined;
  /** The answer to the first question that an agent has put with `interrupt`. */
  answer?: unknown;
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
    this.#graphOf = graphSet(services, store.checkpointer);
    this.#nowMs = nowMs;
  }

  async *start(input: QueryInput, options: RunOptions = {}): AsyncGenerator<TraceEvent> {
    const topology = this.#checked(topologyOf(options.topology), options);
    const resolved = await this.#services.scenes.resolve(input);
    const { id = randomUUID(), madeBy, deferred } = options;
    if (options.id !== undefined && (await this.#store.prediction(id))) {
      throw new WhitherError("invalid-input", `The run "${id}" already exists.`, "Resume it, or use another id.");
    }
    const { user, atMs } = resolved;
    const record = { id, user, atMs, topology: topology.name, createdMs: this.#nowMs(), madeBy, result: null };
    await this.#store.savePredictions([record]);
    yield* this.#run(record, topology, input, options, { resolved, earlier: [], deferred });
  }

  /** Goes on with a run that was paused or killed. A finished one yields its prediction again. */
  async *resume(id: string, options: ResumeOptions = {}): AsyncGenerator<TraceEvent> {
    const { result, edited, topology: name } = await this.record(id);
    // An edited run may have been taken back from its end, and its checkpoints then say where it stands.
    if (result && !edited && !options.intention && options.answer === undefined) {
      yield { type: "start", id, topology: name };
      return yield { type: "prediction", prediction: result as Prediction };
    }
    const { record, topology, thread } = await this.#open(id, options);
    if (options.intention) {
      const edit = parseInput(intentionEditSchema, options.intention, "The intention");
      const own = ownAgentsOf(topology);
      await thread.editIntention(edit, (agent) => findAgent(own, agent)?.writes.includes("intent") ?? false);
      await this.#markEdited(record);
    }
    const { state, next, interrupts } = await thread.latest();
    if (next.length === 0 && !state.prediction) {
      throw new WhitherError("not-found", `The run "${id}" has no checkpoint.`, "Ask for the prediction again.");
    }
    const [question] = interrupts;
    if (options.answer !== undefined && !question) {
      throw new WhitherError(
        "invalid-input",
        `The run "${id}" is not waiting for an answer.`,
        "Resume it without one.",
      );
    }
    // By its id, since LangGraph takes a bare false or 0 for no answer.
    const input = options.answer === undefined ? null : new Command({ resume: { [question!.id!]: options.answer } });
    const kept = await this.transcript(id);
    const earlier = options.intention ? transcriptUpTo(kept, state.steps!.length) : kept;
    yield* this.#run(record, topology, input, options, { earlier });
  }

  /** Runs on from a past checkpoint in a new thread, by default from just after the intention. */
  async *fork(
    id: string,
    options: ResumeOptions & { checkpoint?: string | undefined } = {},
  ): AsyncGenerator<TraceEvent> {
    const { record, topology, thread } = await this.#open(id, options);
    const all = await thread.checkpoints();
    const from = all.find((one) =>
      options.checkpoint === undefined ? one.state.intent : one.id === options.checkpoint,
    );
    if (!from) {
      const cause = `The run "${id}" has no checkpoint ${options.checkpoint ? `"${options.checkpoint}"` : "with an intention"}.`;
      throw new WhitherError("not-found", cause, "Name one of its checkpoints.");
    }
    const copy = { ...record, id: randomUUID(), createdMs: this.#nowMs(), madeBy: options.madeBy, result: null };
    await this.#store.savePredictions([copy]);
    await this.#thread(copy.id, topology).adopt(await thread.lineOf(from.id));
    const earlier = transcriptUpTo(await this.transcript(id), from.state.steps?.length ?? 0);
    await this.#store.saveTranscript(copy.id, earlier, await this.#store.holdings(id));
    yield* this.resume(copy.id, options);
  }

  /** Oldest first. */
  async checkpoints(id: string, options: Pick<RunOptions, "topology"> = {}): Promise<Checkpoint[]> {
    return (await this.#open(id, options)).thread.checkpoints();
  }

  /** Each step's inputs, prompts, replies, tool calls, decision, tokens and time. */
  async transcript(id: string): Promise<Transcript> {
    await this.record(id);
    return ((await this.#store.transcript(id)) as Transcript | undefined) ?? [];
  }

  /** The question that a run answered, with its inline visits and its note. */
  async query(id: string): Promise<Query | undefined> {
    return (await this.#store.checkpointer.getTuple(threadOf(id)))?.checkpoint.channel_values.query as
      | Query
      | undefined;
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

  async #markEdited(record: StoredPrediction): Promise<void> {
    await this.#store.markEdited(record.id);
    record.edited = true;
  }

  #thread(id: string, topology: Topology): Thread {
    return new Thread(id, this.#graphOf(topology), this.#store.checkpointer);
  }

  #checked(topology: Topology, { pauseAfter }: ResumeOptions): Topology {
    const ids = topology.graph ? Object.keys(this.#graphOf(topology).builder.nodes) : topology.steps.map(idOf);
    if (pauseAfter === undefined || ids.includes(pauseAfter)) return topology;
    const remedy = `Give "pauseAfter" one of: ${ids.join(", ")}.`;
    throw new WhitherError("invalid-input", `There is no step "${pauseAfter}" to pause after.`, remedy);
  }

  async #open(id: string, options: ResumeOptions) {
    const record = await this.record(id);
    const isBuiltIn = BUILT_IN.some(({ name }) => name === record.topology);
    const topology = options.topology || isBuiltIn ? topologyOf(options.topology ?? record.topology) : undefined;
    if (topology?.name !== record.topology) {
      throw new WhitherError("invalid-input", `The run "${id}" used "${record.topology}".`, "Give that topology.");
    }
    // A checkpoint holds the query alone, so the workspace must have been read before its agents go on.
    await this.#services.scenes.resolve({ user: record.user });
    const thread = this.#thread(id, this.#checked(topology, options));
    if (await thread.upgrade()) await this.#markEdited(record);
    return { record, topology, thread };
  }

  async *#run(
    { id, edited }: StoredPrediction,
    topology: Topology,
    input: QueryInput | Command | null,
    options: ResumeOptions,
    { resolved, earlier, deferred }: { resolved?: Query; earlier: Transcript } & Pick<RunOptions, "deferred">,
  ): AsyncGenerator<TraceEvent> {
    const { pauseAfter, signal, callbacks } = options;
    yield { type: "start", id, topology: topology.name };
    const recorder = new RunRecorder(earlier);
    const onEvent: Emit | undefined =
      options.onEvent &&
      ((event) => {
        recorder.hear(event);
        options.onEvent!(event);
      });
    let end: TraceEvent | undefined;
    try {
      if (deferred) this.#store.deferCheckpoints(id);
      const events = await this.#graphOf(topology).stream(input as never, {
        ...threadOf(id),
        signal,
        callbacks,
        interruptAfter: pauseAfter === undefined ? undefined : [pauseAfter as never],
        context: { ...options.context, resolved, onEvent, mentions: recorder.mentions },
        streamMode: "custom",
      });
      for await (const event of events as AsyncIterable<TraceEvent>) {
        recorder.hear(event);
        if (event.type === "prediction") end = event;
        else yield event;
      }
      if (!end) {
        const { state, next, interrupts } = await this.#thread(id, topology).latest();
        const isOver = next.length === 0 && interrupts.length === 0;
        if (isOver && !state.prediction) throw noPrediction(topology);
        end = isOver ? { type: "prediction", prediction: state.prediction! } : { type: "paused", id, next, interrupts };
      }
      if (end.type === "prediction") end = { ...end, prediction: { ...end.prediction, id, ...(edited && { edited }) } };
    } finally {
      // First, so that `forget` never finds a finished run without the record of whose data it holds.
      await recorder.save(this.#store, id);
      const isKept = await (end?.type === "prediction"
        ? this.#store.finishPrediction(id, end.prediction)
        : this.#store.prediction(id));
      // A run that was forgotten or pruned on its way has written checkpoints since, which nothing else would find.
      if (!isKept) await this.#store.checkpointer.deleteThread(id);
    }
    yield end;
  }
}

/** Waits for a run's prediction. */
export async function predictionFrom(events: AsyncIterable<TraceEvent>): Promise<Prediction> {
  for await (const event of events) {
    if (event.type === "prediction") return event.prediction;
    if (event.type !== "paused") continue;
    const asked = event.interrupts.map(({ value }) => ` It asks: ${JSON.stringify(value)}.`).join("");
    throw new WhitherError(
      "invalid-input",
      `The run "${event.id}" paused before its prediction.${asked}`,
      "Resume it.",
    );
  }
  throw new WhitherError("invalid-input", "The events held no prediction.", "Give all the events of one run.");
}
