import { HiddenMap } from "../collections/hidden-map.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Query } from "../domain/query.ts";
import type { Scene } from "../domain/scene.ts";
import { WorkspaceData } from "../workspace/workspace-data.ts";

/** The results of one query's steps. They live as long as the query does. */
const results = new HiddenMap<Query, Map<string, unknown>>();

const views = new HiddenMap<Query, Scene["view"]>();

const ids = new WeakMap<object, number>();
let lastId = 0;
const idOf = (thing: object) => getOrCreate(ids, thing, () => ++lastId);

/**
 * One run's data, and its door to the steps that other runs have already taken on the same query object. Runs share a
 * step if the executor's key, the agent and the fitted models are the same. Once a run has recalled lessons, they
 * must have the same memory too.
 */
export class SharingData extends WorkspaceData {
  readonly #scenes = new HiddenMap<Query, Scene>();
  readonly #recalledIn = new WeakSet<Query>();

  override open(query: Query): Scene {
    return getOrCreate(this.#scenes, query, () => {
      const scene = super.open(query);
      const recall: Scene["recall"] = (asked) => {
        this.#recalledIn.add(query);
        return scene.recall(asked);
      };
      // What the agents gather is kept by query and view, so the runs share that too.
      return { ...scene, view: getOrCreate(views, query, () => scene.view), recall };
    });
  }

  /** Each run gets a copy, since an agent may change in place what it is given. */
  readonly remember = async <T>(agent: object, key: string, { query }: Scene, compute: () => Promise<T>) => {
    const known = getOrCreate(results, query, () => new Map());
    const forAnyMemory = `${idOf(agent)} ${idOf(this.fitted)} ${key}`;
    const forThisMemory = `${idOf(this.memory)} ${forAnyMemory}`;
    const found = known.get(forAnyMemory) ?? known.get(forThisMemory);
    if (found !== undefined) return structuredClone(found) as T;
    const result = await compute();
    known.set(this.#recalledIn.has(query) ? forThisMemory : forAnyMemory, structuredClone(result));
    return result;
  };
}
