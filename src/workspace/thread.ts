import type { BaseCheckpointSaver, CheckpointTuple, StateSnapshot } from "@langchain/langgraph";
import type { PredictionGraph } from "../../graphs/prediction-graph.ts";
import type { State } from "../../graphs/state.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Interrupt } from "../domain/trace.ts";
import { applyEdit, EDITED, type IntentionEdit } from "./intention-edit.ts";

export interface Checkpoint {
  id: string;
  /** The nodes that run next; none once the prediction is made. */
  next: string[];
  state: Partial<State>;
}

export const threadOf = (id: string, checkpoint?: string) => ({
  configurable: { thread_id: id, checkpoint_ns: "", checkpoint_id: checkpoint },
});

/** One run's checkpoints, and the ways to change their course. */
export class Thread {
  readonly id: string;
  readonly #graph: PredictionGraph;
  readonly #saver: BaseCheckpointSaver;

  constructor(id: string, graph: PredictionGraph, saver: BaseCheckpointSaver) {
    this.id = id;
    this.#graph = graph;
    this.#saver = saver;
  }

  /** Where it stands. With no checkpoint the state is empty. */
  async latest(): Promise<Omit<Checkpoint, "id"> & { interrupts: Interrupt[] }> {
    const { next, values, tasks } = await this.#graph.getState(threadOf(this.id));
    return { next, state: values, interrupts: tasks.flatMap(({ interrupts }) => interrupts) };
  }

  /** Oldest first. */
  async checkpoints(): Promise<Checkpoint[]> {
    const snapshots: StateSnapshot[] = [];
    for await (const snapshot of this.#graph.getStateHistory(threadOf(this.id))) snapshots.unshift(snapshot);
    return snapshots.map(({ config, next, values }) => ({
      id: config.configurable?.checkpoint_id,
      next,
      state: values,
    }));
  }

  /** A checkpoint and those that led to it, oldest first. Empty if there is no such checkpoint. */
  async lineOf(checkpoint: string | undefined): Promise<CheckpointTuple[]> {
    const line: CheckpointTuple[] = [];
    for (let id = checkpoint; id !== undefined; ) {
      const tuple = await this.#saver.getTuple(threadOf(this.id, id));
      if (tuple) line.unshift(tuple);
      id = tuple?.parentConfig?.configurable?.checkpoint_id;
    }
    return line;
  }

  /** Starts this thread from another's checkpoints. */
  async adopt(line: CheckpointTuple[]): Promise<void> {
    for (const [at, { checkpoint, metadata }] of line.entries()) {
      const parent = threadOf(this.id, line[at - 1]?.checkpoint.id);
      await this.#saver.put(parent, checkpoint, metadata!, checkpoint.channel_versions);
    }
  }

  /** Goes back to just after the step that wrote the intention, and changes that. `isAuthor` knows such steps. */
  async editIntention(edit: IntentionEdit, isAuthor: (agent: string) => boolean): Promise<void> {
    const { intent, steps = [] } = (await this.latest()).state;
    const author = steps.findLast(({ agent }) => isAuthor(agent));
    if (!intent || !author) {
      throw new WhitherError(
        "invalid-input",
        `The run "${this.id}" has no intention yet.`,
        "Pause after the intention.",
      );
    }
    if (author.path) {
      const cause = `The intention of the run "${this.id}" was made inside "${author.path[0]}", which runs as a whole.`;
      throw new WhitherError("invalid-input", cause, "Make the intention agent a step of the outer topology.");
    }
    const isAfter = ({ state }: Checkpoint) => state.steps?.some(({ id, path }) => id === author.id && !path);
    const from = (await this.checkpoints()).find(isAfter)!;
    await this.#graph.updateState(threadOf(this.id, from.id), { intent: applyEdit(intent, edit) }, author.id);
  }

  /**
   * A run stored in format 2 has no candidates, and its intention does not say what came from the history. It is run
   * again to the same step, from its own query, and keeps an edited intention. It says whether there was one.
   */
  async upgrade(): Promise<boolean> {
    const { state, next } = await this.latest();
    const { query, steps = [], intent } = state;
    if (!query || state.round !== undefined) return false;
    await this.#saver.deleteThread(this.id);
    const runTo = (input: { user: string } | null, node: string | undefined) =>
      this.#graph.invoke(input, {
        ...threadOf(this.id),
        interruptAfter: node === undefined ? undefined : [node as never],
        context: { resolved: query },
      });
    const last = next.length > 0 ? (steps.at(-1)?.agent ?? "open") : undefined;
    const keepsEdit = intent?.rationale[0] === EDITED;
    await runTo({ user: query.user }, keepsEdit ? "intention" : last);
    if (!keepsEdit) return false;
    await this.editIntention(intent, (agent) => agent === "intention");
    if (last !== "intention") await runTo(null, last);
    return true;
  }
}
