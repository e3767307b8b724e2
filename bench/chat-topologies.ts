// What each chat topology asks of a model, against a scripted server that ranks at random. It shows cost, not accuracy.
// Usage: tsx bench/chat-topologies.ts FOLDER-WITH-train-val-test.csv
import { join } from "node:path";
import { readDataset } from "../src/eval/dataset.ts";
import { evaluate } from "../src/eval/evaluate.ts";
import { atRandom, scriptedModel } from "../test/support/scripted-model.ts";
import { startScriptedServer } from "../test/support/scripted-server.ts";

const [folder = "../shared/data/nyc"] = process.argv.slice(2);
const files = ["train.csv", "val.csv", "test.csv"].map((name) => join(folder, name));
const dataset = await readDataset(files);

const rows = [];
for (const topology of ["single-prompt", "cascade", "self-consistency", "debate", "tool-analyst"]) {
  const server = await startScriptedServer(scriptedModel(atRandom(1)));
  const models = { model: "scripted", agentModels: { small: "small" }, baseUrl: server.url, streamTokens: false };
  const { n, fallbackRate } = await evaluate(
    { files, protocol: "trip-end", split: "val", limit: 200, fit: false, topology, models },
    { read: async () => dataset },
  );
  rows.push({ topology, n, fallbackRate, calls: server.requests.length / n, tokens: Math.round(server.tokens / n) });
  await server.close();
}
console.table(rows);
