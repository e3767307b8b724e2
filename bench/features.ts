// Every feature through every interface, at several sizes, as a Markdown table. It needs an idle machine.
// Usage: npm run bench:features -- FOLDER-WITH-nyc-AND-cases [WORKLOAD...] [--only CLI] [--batch 10000]
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { getOrCreate } from "../src/collections/tally.ts";
import { formatCount } from "../src/domain/wording.ts";
import { importFiles } from "../src/import/import-files.ts";
import { openStore } from "../src/store/open.ts";
import { laterVisits, timeCli, timeDevServer, timeHttp, timeLibrary } from "./interfaces.ts";
import { workloadsIn } from "./workloads.ts";

const INTERFACES = { CLI: timeCli, Library: timeLibrary, HTTP: timeHttp, "Dev server": timeDevServer };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, batch: { type: "string", default: "10000" } },
});
const [data = "../shared/data", ...chosen] = positionals;
const workloads = Object.entries(workloadsIn(data)).filter(([name]) => chosen.length === 0 || chosen.includes(name));
const rows = new Map<string, string[]>();
function record(row: string, value: number): void {
  const cell = value < 100 ? value.toFixed(1) : formatCount(Math.round(value));
  getOrCreate(rows, row, () => []).push(cell);
  console.error(`${row}: ${cell}`);
}

console.error(`Load before: ${loadavg()[0]!.toFixed(1)}`);
for (const [, workload] of workloads) {
  const folder = mkdtempSync(join(tmpdir(), "whither-"));
  const workspace = join(folder, "workspace");
  const store = await openStore(workspace);
  const { files, questions } = await workload(folder, Number(values.batch));
  await importFiles(store, files);
  const { visits, to } = await store.status().finally(store.close);
  record("Visits", visits);
  const bench = { folder, workspace, questions, nextVisit: laterVisits(Date.parse(to!), "somewhere", questions) };
  for (const [way, time] of Object.entries(INTERFACES).filter(([name]) => name === (values.only ?? name))) {
    for (const [feature, ms] of Object.entries(await time(bench))) record(`${way}: ${feature}`, ms);
  }
  rmSync(folder, { recursive: true });
}

const names = workloads.map(([name]) => name);
const lines = [["Milliseconds", ...names], ["---", ...names.map(() => "--:")], ...[...rows].map((row) => row.flat())];
for (const cells of lines) console.log(`| ${cells.join(" | ")} |`);
