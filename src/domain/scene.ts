import type { Fitted } from "./fitted.ts";
import type { Recall } from "./lesson.ts";
import type { Query, QueryInput } from "./query.ts";
import type { View } from "./view.ts";

/** All that an agent can know while it answers one query. Nothing in it can hold the answer. */
export interface Scene {
  readonly query: Query;
  readonly view: View;
  readonly recall: Recall;
  /** What was fitted of this kind, if its data ended before the cutoff; "too-late" if it did not. */
  fitted(kind: string): Fitted | "too-late" | undefined;
  /** In a workspace that nobody trains by hand, such as the demo city: the scene again, with that kind fitted. */
  fitOnDemand?(kind: string): Promise<Scene>;
}

/** How the graph reads a workspace. */
export interface Scenes {
  /** Catches up with the workspace, validates the question and fixes its cutoff. */
  resolve(input: QueryInput): Promise<Query>;
  open(query: Query): Scene;
}
