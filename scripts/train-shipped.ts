import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "commander";
import { wholeNumber } from "../src/cli/options.ts";
import { progressBar } from "../src/cli/output.ts";
import { DEFAULT_SEED, type Random, seededRandom, shuffled } from "../src/collections/random.ts";
import { getOrCreate } from "../src/collections/tally.ts";
import type { Visit } from "../src/domain/visit.ts";
import { History } from "../src/history/history.ts";
import { readVisits } from "../src/import/read-visits.ts";
import { SIGNATURE, saveNetworks } from "../src/ranker/local-model.ts";
import { type TrainingCase, trainNetworks, untrainedNetworks } from "../src/ranker/training.ts";

/** Each city is read up to the start of the day of its first validation case. */
const CITIES = [
  { files: ["nyc/train.csv"], until: "2012-11-09" },
  // The same city with its lone visits left in, as they are in a log that nobody has filtered.
  { files: ["nyc/unsplit.csv"], until: "2012-11-09" },
  { files: ["tokyo/checkins.csv"], until: "2013-01-11" },
  { files: ["california/2010-aug-sep.csv", "california/2010-sep-oct.csv"], until: "2010-10-10" },
];

function casesIn(visits: Visit[]): TrainingCase[] {
  const view = new History().add(visits).before(Infinity);
  const stops = view.visits().last(Infinity);
  return stops.map((stop) => ({ view, stop }));
}

/** A city's cases, and some of them again as poorer data would show them, so that the weights serve those too. */
function casesOf(visits: Visit[], random: Random): TrainingCase[] {
  const byUser = new Map<string, Visit[]>();
  for (const visit of visits) getOrCreate(byUser, visit.user, () => []).push(visit);
  const poorer = [
    [...byUser.values()].flatMap(casesIn),
    casesIn(visits.map((visit) => ({ ...visit, category: null }))),
    casesIn(visits.map((visit) => ({ ...visit, lat: null, lon: null }))),
    casesIn(visits.map((visit) => ({ ...visit, category: null, lat: null, lon: null }))),
  ];
  return [...casesIn(visits), ...poorer.flatMap((cases) => shuffled(cases, random).slice(0, visits.length * 0.03))];
}

await new Command("train-shipped")
  .description("Rebuilds the shipped weights from the training part of each city.")
  .argument("<data>", "the folder that holds nyc/, tokyo/ and california/")
  .option("--epochs <count>", "passes over the cases", wholeNumber(1), 3)
  .option("--out <file>", "where to write the weights", "src/ranker/shipped-weights.json")
  .action(async (folder: string, { epochs, out }: { epochs: number; out: string }) => {
    const random = seededRandom(DEFAULT_SEED);
    const cities: TrainingCase[][] = [];
    for (const { files, until } of CITIES) {
      const pages: Visit[][] = [];
      for await (const page of readVisits(files.map((file) => join(folder, file)))) pages.push(page);
      cities.push(
        casesOf(
          pages.flat().filter(({ atMs }) => atMs < Date.parse(until)),
          random,
        ),
      );
    }
    const schedule = { epochs, batchSize: 128, peakRate: 6e-3, random, progress: progressBar() };
    const networks = saveNetworks(await trainNetworks(untrainedNetworks(random), cities.flat(), schedule));
    await writeFile(out, `${JSON.stringify({ signature: SIGNATURE, networks }, null, 1)}\n`);
  })
  .parseAsync();
