import { BaseCheckpointSaver } from "@langchain/langgraph";

type ArgumentsOf<Method extends "getTuple" | "list" | "put" | "putWrites"> = Parameters<BaseCheckpointSaver[Method]>;

/**
 * Saves the checkpoint after each step, but not each agent's output a moment before it. LangGraph keeps those so that
 * a step that dies halfway need not be run again in full. Here that saves at most a cached model call, and costs half
 * of a run's writes. Its own channels, which record errors and interrupts, are always saved.
 */
export class StepSaver extends BaseCheckpointSaver {
  readonly #saver: BaseCheckpointSaver;

  constructor(saver: BaseCheckpointSaver) {
    super(saver.serde);
    this.#saver = saver;
  }

  getTuple(...args: ArgumentsOf<"getTuple">) {
    return this.#saver.getTuple(...args);
  }

  list(...args: ArgumentsOf<"list">) {
    return this.#saver.list(...args);
  }

  put(...args: ArgumentsOf<"put">) {
    return this.#saver.put(...args);
  }

  async putWrites(...[config, writes, task]: ArgumentsOf<"putWrites">) {
    if (writes.some(([channel]) => channel.startsWith("__"))) await this.#saver.putWrites(config, writes, task);
  }

  deleteThread(id: string) {
    return this.#saver.deleteThread(id);
  }

  override getNextVersion(current: number | undefined) {
    return this.#saver.getNextVersion(current);
  }
}
