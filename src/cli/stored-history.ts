import type { View } from "../domain/view.ts";
import { type OpenOptions, withStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { StoredScenes } from "../workspace/stored-scenes.ts";
import type { CommonOptions } from "./options.ts";

/** Opens the command's workspace without the agents, which take longer to load than most corrections do. */
export function withHistory<T>(
  { workspace }: CommonOptions,
  work: (store: Store, history: () => Promise<View>) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  function open(store: Store) {
    const scenes = new StoredScenes(store);
    return work(store, () => scenes.whole());
  }
  return withStore(workspace, open, options);
}
