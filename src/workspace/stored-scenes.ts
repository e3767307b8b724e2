import { isDeepStrictEqual } from "node:util";
import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import type { Query, QueryInput } from "../domain/query.ts";
import type { Scene, Scenes } from "../domain/scene.ts";
import type { View } from "../domain/view.ts";
import { History } from "../history/history.ts";
import { resolveQueryInSlices } from "../history/resolve.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";
import type { Revision, Store } from "../store/store.ts";
import { readHistory } from "./read-history.ts";
import { WorkspaceData } from "./workspace-data.ts";

const UNREAD: Revision = {
  epoch: -1,
  visits: 0,
  places: -1,
  lessons: 0,
  unlearned: -1,
  fitted: -1,
  imports: 0,
  zones: -1,
};

/** Keeps a workspace's data in memory, and catches up with whatever any process has written since. */
export class StoredScenes implements Scenes {
  readonly #store: Store;
  #data = new WorkspaceData(new History());
  #read = UNREAD;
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
    const store = this.#store;
    const latest = await store.revision();
    const isFresh = latest.epoch !== this.#read.epoch || latest.places !== this.#read.places;
    const read = isFresh ? UNREAD : this.#read;
    const held = this.#data;
    const fitted = latest.fitted === read.fitted ? held.fitted : await store.fitted();
    const relearns = latest.unlearned !== read.unlearned;
    const after = relearns ? 0 : read.lessons;
    const lessons = latest.lessons > after ? await store.lessons({ after, upTo: latest.lessons }) : [];
    const zones = latest.zones === read.zones ? held.history.names.zones : await store.zones();
    const merged = isFresh && (await store.mergedPlaces());

    const history = isFresh ? await readHistory(store, latest) : held.history;
    if (!isFresh && latest.visits > read.visits) {
      // A history in use changes in one go, so that no query and no failed read meets half an import.
      const pages = [];
      for await (const page of store.visits({ after: read.visits, upTo: latest.visits })) pages.push(page);
      history.add(pages.flat());
    }
    history.names.zones = zones;
    if (merged) history.names.merged = merged;
    const memory = relearns ? new ReflectiveMemory() : held.memory;
    memory.add(lessons);
    this.#data = new WorkspaceData(history, memory, fitted);
    this.#read = latest;
  }
}
