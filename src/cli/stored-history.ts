import type { View } from "../domain/view.ts";
import { type OpenOptions, withStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import type { CommonOptions } from "./options.ts";

/** Opens the command's workspace without the agents, which take longer to load than most corrections do. */
export function withHistory<T>(
  { workspace }: CommonOptions,
  work: (store: Store, history: () => Promise<View>) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  return withStore(
    workspace,
    (store) => work(store, async () => (await store.history()).history.before(Infinity)),
    options,
  );
}
