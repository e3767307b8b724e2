import { getOrCreate } from "../collections/tally.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Fitted } from "../domain/fitted.ts";
import type { Scene } from "../domain/scene.ts";
import type { View } from "../domain/view.ts";
import { loadWeights, type Params, type Weights } from "../ranker/neural/tensors.ts";
import type { Question } from "./examples.ts";
import { type Generated, generate } from "./generator.ts";
import type { IdReport } from "./id-report.ts";
import { IdTable, type StoredIds } from "./id-table.ts";
import type { SidOptions } from "./options.ts";

export const SID_KIND = "sid";

/** The `data` of a fitted record. Ids and generator are one record, so neither can outlive the other. */
export interface StoredSid {
  options: SidOptions;
  report: IdReport & { notes: string[] };
  ids: StoredIds;
  generator: Weights | null;
}

/**
 * Semantic ids, and the generator that was trained on them.
 *
 * @example
 * const model = new SidModel(await trainSid(view));
 * const stops = view.visitsBy("349").last(50);
 * model.generate(view, { stops, before: stops.length, at: null }, 10);
 */
export class SidModel {
  readonly reachMs: number;
  readonly stored: StoredSid;
  readonly table: IdTable;
  #generator: Params | undefined;

  constructor({ reachMs, data }: Fitted) {
    this.reachMs = reachMs;
    this.stored = data as StoredSid;
    this.table = new IdTable(this.stored.ids);
  }

  /** The likeliest places for the visit that `question` asks about: at least `count`, if there are so many. */
  generate(view: View, question: Question, count: number): Generated[] {
    const { generator, options } = this.stored;
    if (!generator) {
      throw new WhitherError(
        "not-trained",
        "The semantic ids were trained without a generator.",
        'Run "whither sid train" without --no-generator, or name a fine-tuned model with --model.',
      );
    }
    this.#generator ??= loadWeights(generator);
    const reading = { ids: this.table.asOf(view), codebook: this.table.codebook, time: options.time };
    return generate(this.#generator, question, reading, count);
  }
}

const loaded = new WeakMap<Fitted, SidModel>();

/** The model that a query may use: none before training, and none for a time that its training has seen. */
export function sidModelOf(scene: Pick<Scene, "fitted">): SidModel | "too-late" | undefined {
  const fitted = scene.fitted(SID_KIND);
  return typeof fitted === "object" ? getOrCreate(loaded, fitted, (record) => new SidModel(record)) : fitted;
}

export function notTrained(): WhitherError {
  return new WhitherError("not-trained", "This workspace has no semantic ids.", 'Run "whither sid train" first.');
}
