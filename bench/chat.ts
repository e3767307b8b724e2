// Scripted models on real cases: what the hybrid engine costs and risks.
// Usage: tsx bench/chat.ts FOLDER-WITH-train-val-test.csv
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeOccasion, listCandidates } from "../prompts/wording.ts";
import { readDataset } from "../src/eval/dataset.ts";
import { evaluate } from "../src/eval/evaluate.ts";
import { ModelClients } from "../src/eval/model-clients.ts";
import type { SettingsInput } from "../src/eval/settings.ts";
import { History } from "../src/history/history.ts";
import { atRandom, informed, scriptedModel } from "../test/support/scripted-model.ts";
import { type Script, startScriptedServer } from "../test/support/scripted-server.ts";

const [folder = "../shared/data/nyc"] = process.argv.slice(2);
const files = ["train.csv", "val.csv", "test.csv"].map((name) => join(folder, name));
const dataset = await readDataset(files);
/** The same for every run, so that `local` differs from `hybrid` by the model alone. */
const LESSON_LAG = 128;

/** One evaluation of the validation trip ends, with a reply cache on disk that starts empty. */
async function run(settings: Partial<SettingsInput>, script?: Script) {
  const workspace = await mkdtemp(join(tmpdir(), "whither-"));
  const server = await startScriptedServer(script!);
  const line = new ModelClients(workspace);
  const models = script && { model: "scripted", baseUrl: server.url, concurrency: 16, streamTokens: false };
  const summary = await evaluate(
    { files, protocol: "trip-end", split: "val", models, ...settings },
    { read: async () => dataset, connect: line.connect },
  );
  await Promise.all([server.close(), line.close()]);
  await rm(workspace, { recursive: true });
  return { ...summary, spent: server.tokens };
}

/** A model that has been told every answer. It knows a case by its time, and the place by its category and distance. */
function oracle(): Script {
  const truths = new Map<string, string>();
  for (const stop of new History().add(dataset.rows).before(Infinity).visits().last(Infinity)) {
    const occasion = { target: stop, last: stop.previous };
    truths.set(describeOccasion(occasion), listCandidates([stop.place], occasion, () => "").replace("\n#1 ", ""));
  }
  return scriptedModel(informed(({ text }) => truths.get(/next visit: (.*)/.exec(text)![1]!)));
}

const rows = [];
const scripts = { none: undefined, random: scriptedModel(atRandom(1)), informed: oracle() };
const runs = [
  { topology: "intent-poi", fit: false, model: "random", script: scripts.random },
  ...[false, true].flatMap((fit) =>
    Object.entries(scripts).map(([model, script]) => ({ topology: "full", fit, model, script })),
  ),
];
for (const { topology, fit, model, script } of runs) {
  const { n, acc1, mrr20, askedRate, fallbackRate, spent } = await run(
    { topology, fit, lessonLag: LESSON_LAG },
    script,
  );
  rows.push({ topology, fit, model, n, acc1, mrr20, askedRate, fallbackRate, tokensPerCase: Math.round(spent / n) });
  console.error(JSON.stringify(rows.at(-1)));
}
console.table(rows);
