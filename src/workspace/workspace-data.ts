import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import { HiddenMap } from "../collections/hidden-map.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Fitted } from "../domain/fitted.ts";
import type { Query } from "../domain/query.ts";
import type { Scene } from "../domain/scene.ts";
import type { History } from "../history/history.ts";
import { withRecent } from "../history/with-recent.ts";

/** Visits, lessons and fitted models in memory. It cuts all three at a query's time, and nothing else does. */
export class WorkspaceData {
  readonly history: History;
  readonly memory: ReflectiveMemory;
  readonly fitted: readonly Fitted[];
  readonly #scenes = new HiddenMap<Query, Scene>();

  constructor(history: History, memory = new ReflectiveMemory(), fitted: readonly Fitted[] = []) {
    this.history = history;
    this.memory = memory;
    this.fitted = fitted;
  }

  /** The agents of one run share a scene, and with it the evidence that the first of them gathered. */
  open(query: Query): Scene {
    return getOrCreate(this.#scenes, query, () => ({
      query,
      view: withRecent(this.history.before(query.cutoffMs), query.user, query.recent),
      recall: this.memory.recallFor(query.user, query.cutoffMs),
      fitted: (kind) => {
        const fitted = this.fitted.find((other) => other.kind === kind);
        return fitted && fitted.reachMs >= query.cutoffMs ? "too-late" : fitted;
      },
    }));
  }
}
