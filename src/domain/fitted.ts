/** Anything learned from a workspace. A workspace keeps the latest of each kind. */
export interface Fitted {
  /** For example "local" or "sid". */
  kind: string;
  /** The time of the last visit that it learned from. Only later queries may use it. */
  reachMs: number;
  /** Those whose ids or places it names, so that forgetting one of them drops it. */
  users?: string[];
  /** Plain JSON, which its owner decodes. */
  data: unknown;
}

/** Reports how far a long job has come. */
export type Progress = (stage: string, done: number, total: number) => void;
