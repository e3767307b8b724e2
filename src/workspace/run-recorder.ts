import type { Mentions } from "../../agents/agent-chat.ts";
import { authorsOf } from "../../memory/reflective-memory.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { type Transcript, transcriptOf } from "../domain/transcript.ts";
import { holdingsIn } from "../store/holdings.ts";
import type { Store } from "../store/store.ts";

/** Collects what a run does until it ends or pauses. */
export class RunRecorder {
  readonly mentions: Mentions = { users: new Set(), places: new Set() };
  readonly #events: TraceEvent[] = [];
  readonly #earlier: Transcript;

  /** `earlier` is the transcript of the steps that the run goes on from. */
  constructor(earlier: Transcript) {
    this.#earlier = earlier;
  }

  hear(event: TraceEvent): void {
    this.#events.push(event);
  }

  /** Stores the transcript, with a record of whose data the run holds. */
  save(store: Store, id: string): Promise<void> {
    const { users, places } = this.mentions;
    const added = transcriptOf(this.#events);
    const decisions = added.map(({ decision }) => decision);
    const authors = authorsOf(decisions.flatMap((decision) => decision?.plan?.lessons ?? []));
    const holdings = holdingsIn([decisions, { places: [...places] }], [...users, ...authors]);
    return store.saveTranscript(id, [...this.#earlier, ...added], holdings);
  }
}
