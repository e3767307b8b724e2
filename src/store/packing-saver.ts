import {
  BaseCheckpointSaver,
  type Checkpoint,
  type CheckpointMetadata,
  copyCheckpoint,
  MemorySaver,
  type PendingWrite,
} from "@langchain/langgraph-checkpoint";
import { LRUCache } from "lru-cache";
import { getOrCreate } from "../collections/tally.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";

type Config = Parameters<BaseCheckpointSaver["put"]>[0];
type Versions = Checkpoint["channel_versions"];

/** A checkpoint or a task's writes, with the channels' values apart. */
type Saved = { values: PendingWrite[] } & (
  | { checkpoint: Checkpoint; metadata: CheckpointMetadata; versions: Versions }
  | { task: string }
);
type Call = Saved & { namespace: string; after: string | undefined };

/** Where packed threads are kept. */
export interface PackedThreads {
  get(id: string): Promise<Uint8Array | undefined>;
  clear(id: string): Promise<void>;
}

/** A thread whose calls have been forgotten stays in the saver's own tables, which only takes more room. */
const MOST_FOLLOWED = 1000;

async function replay(saver: BaseCheckpointSaver, id: string, calls: Call[]): Promise<void> {
  for (const call of calls) {
    const config = { configurable: { thread_id: id, checkpoint_ns: call.namespace, checkpoint_id: call.after } };
    if ("task" in call) await saver.putWrites(config, call.values, call.task);
    else {
      const checkpoint = { ...call.checkpoint, channel_values: Object.fromEntries(call.values) };
      await saver.put(config, checkpoint, call.metadata, call.versions);
    }
  }
}

/**
 * Each checkpoint repeats the state before it, so a run's thread is many times the size of what it says. This saver
 * passes every checkpoint on at once, so that a killed run can be resumed. When a run comes to rest, its thread is
 * packed into one value that holds each decision once. It reads the same, and is unpacked by the next write.
 */
export class PackingSaver extends BaseCheckpointSaver {
  readonly inner: BaseCheckpointSaver;
  readonly #packed: PackedThreads;
  /** All the calls of the threads that this process has followed from their start. */
  readonly #followed = new LRUCache<string, Call[]>({ max: MOST_FOLLOWED });
  readonly #movers = new KeyedMutex<string>();

  constructor(inner: BaseCheckpointSaver, packed: PackedThreads) {
    super(inner.serde);
    this.inner = inner;
    this.#packed = packed;
  }

  /** Gives `save` the packed thread and its values, or nothing if it was not followed. */
  pack(id: string, save: (packed?: { bytes: Uint8Array; values: PendingWrite[] }) => Promise<void>): Promise<void> {
    return this.#movers.run(id, async () => {
      const calls = this.#followed.get(id);
      if (!calls) return save();
      this.#followed.delete(id);
      const [values, numbers] = [[] as PendingWrite[], new Map<unknown, number>()];
      const numbered = calls.map((call) => ({
        ...call,
        values: call.values.map((entry) => [entry[0], getOrCreate(numbers, entry[1], () => values.push(entry) - 1)]),
      }));
      const [, bytes] = await this.serde.dumpsTyped([numbered, [...numbers.keys()]]);
      await save({ bytes, values });
      await this.inner.deleteThread(id);
    });
  }

  async getTuple(config: Config) {
    return (await this.#holderOf(config)).getTuple(config);
  }

  async *list(...[config, options]: Parameters<BaseCheckpointSaver["list"]>) {
    yield* (await this.#holderOf(config)).list(config, options);
  }

  async put(config: Config, checkpoint: Checkpoint, metadata: CheckpointMetadata, versions: Versions) {
    const values = Object.entries(checkpoint.channel_values);
    await this.#follow(config, {
      values,
      checkpoint: { ...copyCheckpoint(checkpoint), channel_values: {} },
      metadata,
      versions,
    });
    return this.inner.put(config, checkpoint, metadata, versions);
  }

  async putWrites(config: Config, writes: PendingWrite[], task: string) {
    await this.#follow(config, { values: [...writes], task });
    return this.inner.putWrites(config, writes, task);
  }

  async deleteThread(id: string) {
    this.#followed.delete(id);
    await this.#packed.clear(id);
    await this.inner.deleteThread(id);
  }

  override getNextVersion(current: number | undefined) {
    return this.inner.getNextVersion(current);
  }

  async #packedCalls(id: string | undefined): Promise<Call[] | undefined> {
    const bytes = id === undefined ? undefined : await this.#packed.get(id);
    if (!bytes) return undefined;
    const [calls, values]: [Call[], unknown[]] = await this.serde.loadsTyped("json", bytes);
    return calls.map((call) => ({
      ...call,
      values: call.values.map(([channel, at]) => [channel, values[at as number]]),
    }));
  }

  async #holderOf({ configurable }: Config): Promise<BaseCheckpointSaver> {
    const calls = await this.#packedCalls(configurable?.thread_id);
    if (!calls) return this.inner;
    const saver = new MemorySaver(this.serde);
    await replay(saver, configurable!.thread_id, calls);
    return saver;
  }

  #follow({ configurable = {} }: Config, made: Saved): Promise<void> {
    const { thread_id: id, checkpoint_ns: namespace = "", checkpoint_id: after } = configurable;
    return this.#movers.run(id, async () => {
      const calls = this.#followed.get(id) ?? (await this.#unpack(id)) ?? (namespace === "" && !after ? [] : undefined);
      const isKnown =
        !after || "task" in made || calls?.some((call) => "checkpoint" in call && call.checkpoint.id === after);
      calls?.push({ ...made, namespace, after });
      // A checkpoint that follows one from elsewhere means that another process has been at the thread.
      this.#followed.set(id, isKnown ? calls : undefined);
    });
  }

  async #unpack(id: string): Promise<Call[] | undefined> {
    const calls = await this.#packedCalls(id);
    if (!calls) return undefined;
    await replay(this.inner, id, calls);
    await this.#packed.clear(id);
    return calls;
  }
}
