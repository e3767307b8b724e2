// Training and decoding times of GNPR-SID under the user-end protocol, beside the paper's (its table 6).
// Usage: tsx bench/sid.ts NEW-YORK-unsplit.csv

import { topologyOf } from "../graphs/topology.ts";
import { DEFAULT_SEED } from "../src/collections/random.ts";
import { formatInstant } from "../src/domain/time.ts";
import { readDataset } from "../src/eval/dataset.ts";
import { studyOf } from "../src/eval/protocols.ts";
import { History } from "../src/history/history.ts";
import { trainSid } from "../src/sid/train-sid.ts";
import { openReplay } from "../src/workspace/replay.ts";
import { WorkspaceData } from "../src/workspace/workspace-data.ts";

const gnprSid = topologyOf("gnpr-sid");

const PAPER = { trainingS: 2121, caseMs: 126 };
const TOP = 20;

const [file = "../shared/data/nyc/unsplit.csv"] = process.argv.slice(2);
const study = studyOf(await readDataset([file]), { protocol: "user-end", split: "test", seed: DEFAULT_SEED });

function clocks() {
  const { user, system } = process.cpuUsage();
  return { wallMs: performance.now(), cpuMs: (user + system) / 1000 };
}
type Clocks = ReturnType<typeof clocks>;

const start = clocks();
let idsDone = start;
const fitted = await trainSid(new History().add(study.training).before(Infinity), {}, (stage) => {
  if (stage !== "generator") idsDone = clocks();
});
const trained = clocks();

// Each case goes through the whole graph, and the first also pays for loading and compiling.
const replay = openReplay(new WorkspaceData(new History().add(study.rows), undefined, [fitted]), gnprSid);
const ready = clocks();
let hits = 0;
for (const { user, atMs, place } of study.targets) {
  const { places } = await replay.predict({ user, at: formatInstant(atMs), top: TOP });
  if (places[0]?.id === place) hits++;
}
const decoded = clocks();

function row(from: Clocks, to: Clocks, per: number, paper?: number) {
  const [wall, cpu] = [(to.wallMs - from.wallMs) / per, (to.cpuMs - from.cpuMs) / per];
  const figures = { wall, cpu, ...(paper && { paper, "wall / paper": wall / paper }) };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(2))]));
}

const cases = study.targets.length;
console.table({
  "ids (s)": row(start, idsDone, 1000),
  "generator (s)": row(idsDone, trained, 1000),
  "both (s)": row(start, trained, 1000, PAPER.trainingS),
  "a case (ms)": row(ready, decoded, cases, PAPER.caseMs),
});
const peakMb = Math.round(process.resourceUsage().maxRSS / 1024);
console.log(`Peak memory ${peakMb} MB. Acc@1 ${(hits / cases).toFixed(3)} on ${cases} cases.`);
