// tsx bench/blend.ts DATA
// What the hybrid blend makes of a model's recorded answers, and of random ones, with its weight cross-validated.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom, shuffled } from "../src/collections/random.ts";
import { best } from "../src/collections/sorted.ts";
import { type BlendTrial, blended, likeliestWeight, UNTRIED_WEIGHT } from "../src/ranker/blend.ts";
import { Whither } from "../src/workspace/whither.ts";

const [LEADERS, FOLDS] = [12, 5];
const [data = "../shared/data"] = process.argv.slice(2);
const linesOf = (path: string) => readFileSync(join(data, path), "utf8").trim().split("\n");
const answers = new Map(
  linesOf("cases/nyc-trip-end.val.csv").map((line) => [line.split(",", 2).join(), line.split(",")[2]!]),
);

const whither = await Whither.open({ workspace: ":memory:" });
await whither.import(["train", "val"].map((part) => join(data, "nyc", `${part}.csv`)));
const recorded: BlendTrial[] = [];
for (const { user, at, places } of linesOf("opinions/nyc-trip-end.val.jsonl").map((line) => JSON.parse(line))) {
  const shown = (await whither.preview({ user, at, top: LEADERS })).places;
  recorded.push({ shown, picks: places, actual: answers.get(`${user},${at}`)! });
}
await whither.close();

const random = seededRandom(1);
const guessed = recorded.map(({ shown, picks, actual }) => {
  const order = shuffled(shown, random);
  return { shown, picks: picks.map(({ probability }, at) => ({ id: order[at]!.id, probability })), actual };
});

function scores(trials: BlendTrial[], weightOf: (fold: number) => number) {
  const weights = Array.from({ length: FOLDS }, (_, fold) => weightOf(fold));
  const results = trials.map(({ shown, picks, actual }, at) => {
    const places = blended(shown, picks, weights[at % FOLDS]!);
    const total = places.reduce((sum, { probability }) => sum + probability, 0);
    const share = (places.find(({ id }) => id === actual)?.probability ?? 0) / total;
    return { share, isHit: best(places, 1, ({ probability }) => probability)[0]!.id === actual };
  });
  const among = results.filter(({ share }) => share > 0);
  const logLoss = -among.reduce((sum, { share }) => sum + Math.log(share), 0) / among.length;
  const acc1 = results.filter(({ isHit }) => isHit).length / results.length;
  return {
    cases: trials.length,
    acc1: acc1.toFixed(3),
    logLoss: logLoss.toFixed(3),
    weights: [...new Set(weights)].join(" "),
  };
}

const fitted = (trials: BlendTrial[]) =>
  scores(trials, (fold) => likeliestWeight(trials.filter((_, at) => at % FOLDS !== fold)));
console.table({
  local: scores(recorded, () => 0),
  "recorded, alone": scores(recorded, () => 1),
  "recorded, not fitted": scores(recorded, () => UNTRIED_WEIGHT),
  "recorded, fitted": fitted(recorded),
  "random, not fitted": scores(guessed, () => UNTRIED_WEIGHT),
  "random, fitted": fitted(guessed),
});
