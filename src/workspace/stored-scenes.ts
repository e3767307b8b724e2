import { isDeepStrictEqual } from "node:util";
import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import type { Query, QueryInput } from "../domain/query.ts";
import type { Scene, Scenes } from "../domain/scene.ts";
import type { View } from "../domain/view.ts";
import { History } from "../history/history.ts";
import { resolveQueryInSlices } from "../history/resolve.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";
import type { ReadHistory, Revision, Store } from "../store/store.ts";
import { WorkspaceData } from "./workspace-data.ts";

/** Keeps a workspace's data in memory, and catches up with whatever any process has written since. */
export class StoredScenes implements Scenes {
  readonly #store: Store;
  #data = new WorkspaceData(new History());
  /** Apart from the rest, since it is changed in place and must not be read twice if the rest fails. */
  #visits: ReadHistory | undefined;
  #read: Revision | undefined;
  readonly #readers = new KeyedMutex<Store>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The data, with every write that had been acknowledged when this was called. */
  async current(): Promise<WorkspaceData> {
    if (!isDeepStrictEqual(await this.#store.revision(), this.#read)) {
      await this.#readers.run(this.#store, () => this.#catchUp());
    }
    return this.#data;
  }

  /** The whole history, for what manages a workspace. Agents are never given it. */
  async whole(): Promise<View> {
    return (await this.current()).history.before(Infinity);
  }

  async resolve(input: QueryInput): Promise<Query> {
    return resolveQueryInSlices(input, (await this.current()).history);
  }

  open(query: Query): Scene {
    return this.#data.open(query);
  }

  async #catchUp(): Promise<void> {
    const [store, held, read] = [this.#store, this.#data, this.#read];
    this.#visits = await store.history(this.#visits);
    const { history, revision: latest } = this.#visits;
    const fitted = latest.fitted === read?.fitted ? held.fitted : await store.fitted();
    const after = latest.unlearned === read?.unlearned ? read.lessons : undefined;
    const lessons = latest.lessons === after ? [] : await store.lessons({ after: after ?? 0, upTo: latest.lessons });
    history.names.zones = latest.zones === read?.zones ? held.history.names.zones : await store.zones();
    const memory = after === undefined ? new ReflectiveMemory() : held.memory;
    memory.add(lessons);
    this.#data = new WorkspaceData(history, memory, fitted);
    this.#read = latest;
  }
}
