import { tree } from "@jax-js/jax";
import { seededRandom } from "../collections/random.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import type { View } from "../domain/view.ts";
import { type Params, saveWeights, type Weights } from "../ranker/neural/tensors.ts";
import { codeParams } from "./generator-network.ts";
import { type IdReport, reportIds } from "./id-report.ts";
import { IdTable, randomCodes } from "./id-table.ts";
import { LEVELS, type SidOptions, type SidOptionsInput, sidOptionsSchema } from "./options.ts";
import { PlaceVectors, type Vocabulary, vocabularyOf } from "./place-vectors.ts";
import { codesOf } from "./quantiser.ts";
import { withSuffixes } from "./semantic-id.ts";
import { SID_KIND, type StoredSid } from "./sid-model.ts";
import { trainGenerator } from "./train-generator.ts";
import { trainQuantiser } from "./train-quantiser.ts";

/** With fewer places to a code, a shared prefix would say nothing. */
const PLACES_PER_CODE = 4;
const MIN_PLACES = 2 * PLACES_PER_CODE;
/** The paper has 32 codes for New York's 5,135 places, and 64 for Tokyo's 7,873 and more. */
const LARGE_CITY_PLACES = 6000;
/** Ids have collapsed when they are under this share of what the places and the codebooks allow. */
const COLLAPSED_SHARE = 0.1;

const silent: Progress = () => {};

function freeze(params: Params): Weights {
  const weights = saveWeights(params);
  tree.dispose(params);
  return weights;
}

function checkEnough(view: View, options: SidOptions): void {
  const { length } = view.places();
  if (length < MIN_PLACES) {
    throw new WhitherError(
      "invalid-input",
      `Semantic ids need at least ${MIN_PLACES} visited places, and the training data has ${length}.`,
      "Import more visits or train up to a later time. The default topology works with any number of places.",
    );
  }
  if (options.generator && view.visits().length === view.users().length) {
    throw new WhitherError(
      "invalid-input",
      "No user has two visits, so the generator has no sequence to learn from.",
      "Import more visits, or train the ids alone with --no-generator.",
    );
  }
}

function checkNotCollapsed({ places, codebook, unique, levels }: IdReport, options: SidOptions): void {
  if (levels[0]!.used > 1 && unique >= COLLAPSED_SHARE * Math.min(places, codebook ** LEVELS)) return;
  throw new WhitherError(
    "invalid-input",
    `The codebooks collapsed: ${places} places got ${unique} distinct codes, so nothing was kept.`,
    options.reconstruction === 0
      ? "Give the reconstruction loss a weight above 0."
      : "The places may be too alike: import categories and coordinates, or try more --id-epochs or another --seed.",
  );
}

function notesOn({ places, codebook, levels }: IdReport, wanted: number, vocabulary: Vocabulary): string[] {
  return [
    codebook < wanted && `With ${places} places, each level has ${codebook} codes in place of ${wanted}.`,
    vocabulary.categories.length === 0 && "No place has a category, so the ids do not reflect what kind a place is.",
    vocabulary.regions.length === 0 && "No place has coordinates, so the ids do not reflect where a place is.",
    ...levels.map(({ used, usage }, at) => usage < 0.5 && `Level ${at + 1} uses only ${used} of ${codebook} codes.`),
  ].filter((note) => note !== false);
}

async function trainIds(view: View, options: SidOptions, progress: Progress) {
  const random = seededRandom(options.seed);
  const places = view.places();
  const wanted = options.codebook ?? (places.length > LARGE_CITY_PLACES ? 64 : 32);
  const codebook = Math.min(wanted, Math.floor(places.length / PLACES_PER_CODE));
  const vocabulary = vocabularyOf(view);

  let codes = places.map(({ id }) => randomCodes(id, codebook, options.seed));
  let quantiser: Weights | null = null;
  if (options.ids === "semantic") {
    const vectors = new PlaceVectors(vocabulary);
    const set = {
      places: places.map((place) => vectors.of(view.visitsTo(place).last(Infinity))),
      firstSights: places.map((place) => vectors.of([view.visitsTo(place).at(0)!])),
      width: vectors.width,
      codebook,
    };
    const params = await trainQuantiser(set, options, random, progress);
    codes = codesOf(params, set.places);
    quantiser = freeze(params);
  }

  const categories = places.map(({ category }) => category);
  const report = reportIds(codes, categories, codebook, random);
  checkNotCollapsed(report, options);
  const rows = withSuffixes(codes).map((id, at): StoredSid["ids"]["places"][number] => {
    return [places[at]!.id, id, view.visitsTo(places[at]!).length];
  });
  return {
    report: { ...report, notes: notesOn(report, wanted, vocabulary) },
    ids: { codebook, places: rows, vocabulary, quantiser },
  };
}

function recordOf(view: View, data: StoredSid): Fitted {
  return { kind: SID_KIND, reachMs: view.visits().at(-1)!.atMs, data };
}

/**
 * Trains semantic ids, and then the generator, on the visits in `view`. It stores nothing: the caller saves the
 * record in one write, so a training that fails or is interrupted leaves the old one as it was.
 *
 * @example
 * await store.saveFitted([await trainSid(history.before(untilMs), { codebook: 32 })]);
 */
export async function trainSid(view: View, input: SidOptionsInput = {}, progress = silent): Promise<Fitted> {
  const options = parseInput(sidOptionsSchema, input, "A semantic-id option");
  checkEnough(view, options);
  const { report, ids } = await trainIds(view, options, progress);
  if (!options.generator) return recordOf(view, { options, report, ids, generator: null });
  const reading = { ids: new IdTable(ids).asOf(view), codebook: ids.codebook, time: options.time };
  const generator = await trainGenerator(view, reading, options, seededRandom(options.seed), progress);
  return recordOf(view, { options, report, ids, generator: freeze(generator) });
}

/**
 * GNPR-SID section 6.5: the city in `view` gets ids of its own, and keeps the generator that `source` learned
 * elsewhere, less the embeddings of the other city's codes.
 */
export async function transferSid(source: Fitted, view: View, progress = silent): Promise<Fitted> {
  const { options, generator } = source.data as StoredSid;
  checkEnough(view, { ...options, generator: false });
  const { report, ids } = await trainIds(view, options, progress);
  const moved = generator && { ...generator, ...freeze(codeParams(ids.codebook)) };
  return recordOf(view, { options, report, ids, generator: moved });
}
