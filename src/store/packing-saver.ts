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
 * A thread that is deferred is not passed on, and so is written only once, packed.
 */
export class PackingSaver extends BaseCheckpointSaver {
  readonly inner: BaseCheckpointSaver;
  readonly #packed: PackedThreads;
  /** All the calls of the threads that this process has followed from their start. */
  readonly #followed = new LRUCache<string, Call[]>({ max: MOST_FOLLOWED });
  readonly #deferred = new Map<string, Call[]>();
  readonly #movers = new KeyedMutex<string>();

  constructor(inner: BaseCheckpointSaver, packed: PackedThreads) {
    super(inner.serde);
    this.inner = inner;
    this.#packed = packed;
  }

  /** Keeps a new thread in memory until it is packed or deleted. */
  defer(id: string): void {
    this.#deferred.set(id, []);
  }

  /** Gives `save` the packed thread and its values, or nothing if it was not followed. */
  pack(id: string, save: (packed?: { bytes: Uint8Array; values: PendingWrite[] }) => Promise<void>): Promise<void> {
    return this.#movers.run(id, async () => {
      const calls = this.#deferred.get(id) ?? this.#followed.get(id);
      if (!calls) return save();
      const wasPassedOn = this.#followed.delete(id);
      this.#deferred.delete(id);
      const [values, numbers] = [[] as PendingWrite[], new Map<unknown, number>()];
      const numbered = calls.map((call) => ({
        ...call,
        values: call.values.map((entry) => [entry[0], getOrCreate(numbers, entry[1], () => values.push(entry) - 1)]),
      }));
      const [, bytes] = await this.serde.dumpsTyped([numbered, [...numbers.keys()]]);
      await save({ bytes, values });
      if (wasPassedOn) await this.inner.deleteThread(id);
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
    const bare = copyCheckpoint({ ...checkpoint, channel_values: {} });
    const isDeferred = await this.#follow(config, { values, checkpoint: bare, metadata, versions });
    if (!isDeferred) return this.inner.put(config, checkpoint, metadata, versions);
    const { thread_id, checkpoint_ns = "" } = config.configurable!;
    return { configurable: { thread_id, checkpoint_ns, checkpoint_id: checkpoint.id } };
  }

  async putWrites(config: Config, writes: PendingWrite[], task: string) {
    const isDeferred = await this.#follow(config, { values: [...writes], task });
    if (!isDeferred) await this.inner.putWrites(config, writes, task);
  }

  async deleteThread(id: string) {
    this.#followed.delete(id);
    this.#deferred.delete(id);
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

  async #holderOf({ configurable = {} }: Config): Promise<BaseCheckpointSaver> {
    const { thread_id: id, checkpoint_ns: namespace } = configurable;
    const calls = this.#deferred.get(id) ?? (await this.#packedCalls(id));
    if (!calls) return this.inner;
    const saver = new MemorySaver(this.serde);
    const asked = calls.filter((call) => call.namespace === (namespace ?? call.namespace));
    await replay(saver, id, asked);
    return saver;
  }

  /** Notes a call, and says whether its thread is deferred. */
  async #follow({ configurable = {} }: Config, made: Saved): Promise<boolean> {
    const { thread_id: id, checkpoint_ns: namespace = "", checkpoint_id: after } = configurable;
    if (this.#deferred.get(id)?.push({ ...made, namespace, after })) return true;
    return this.#movers.run(id, async () => {
      const calls = this.#followed.get(id) ?? (await this.#unpack(id)) ?? (namespace === "" && !after ? [] : undefined);
      const isKnown =
        !after || "task" in made || calls?.some((call) => "checkpoint" in call && call.checkpoint.id === after);
      calls?.push({ ...made, namespace, after });
      // A checkpoint that follows one from elsewhere means that another process has been at the thread.
      this.#followed.set(id, isKnown ? calls : undefined);
      return false;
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
