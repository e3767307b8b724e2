// Checks on real data, through the built CLI, that neither the database nor the queue changes a ranking.
// Usage: npm run build && tsx bench/queue-rankings.ts [FOLDER-WITH-train-val-test.csv] [CASES] [databases|frozen|online...]
import { deepStrictEqual } from "node:assert";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatInstant } from "../src/domain/time.ts";
import { prepareRun } from "../src/eval/prepared-run.ts";
import { readRunLog } from "../src/eval/run-log.ts";
import { rowsQueued, startCli, startWorkers, stopWorkers, succeeded, until } from "../test/queue/processes.ts";
import { startPostgres } from "../test/support/postgres.ts";

const [folder = "../shared/data/nyc", limit = "1400", ...checks] = process.argv.slice(2);
const files = ["train.csv", "val.csv", "test.csv"].map((name) => join(folder, name));
const scratch = mkdtempSync(join(tmpdir(), "whither-"));
const path = (name: string) => join(scratch, name);
const postgres = await startPostgres({ durable: true });
const url = await postgres.freshUrl();
const whither = (...args: string[]) => succeeded(startCli(args));
const casesIn = async (log: string) => (await readRunLog(log)).lines.map((line) => ({ ...line, elapsedMs: 0 }));

async function checkQueue(memory: string) {
  const command = ["eval", ...files, "--protocol", "trip-end", "--split", "val", "--memory", memory];
  command.push("--no-fit", "--limit", limit, "--overwrite", "--workspace", url);
  await whither(...command, "--out", path("alone.jsonl"));
  const alone = await casesIn(path("alone.jsonl"));

  const workers = await startWorkers(url, 3);
  const out = path(`${memory}.jsonl`);
  writeFileSync(out, "");
  const run = whither(...command, "--out", out, "--queue", "--job-size", "10", "--lease", "20");
  const reached = (share: number) =>
    Promise.race([run, until(() => readFileSync(out, "utf8").split("\n").length > share * alone.length)]);
  await reached(0.2);
  workers[0]!.child.kill("SIGKILL");
  await postgres.stop("immediate");
  const logged = (await casesIn(out)).length;
  await postgres.start();
  await run;
  deepStrictEqual(await casesIn(out), alone);
  deepStrictEqual([logged < alone.length, await rowsQueued(url), await stopWorkers(workers)], [true, 0, [null, 0, 0]]);
  console.log(`${memory} memory: a worker was killed and the database crashed after case ${logged}.`);
  console.log(`  All ${alone.length} cases are as in one process, and the queue is empty.`);
}

async function predictionsOn(workspace: string) {
  await whither("import", ...files, "--workspace", workspace);
  const { stdout } = await whither(
    "predict",
    "--batch",
    path("queries.jsonl"),
    "--top",
    "20",
    "--workspace",
    workspace,
  );
  const lines = stdout.trim().split("\n");
  return lines.map((line) => ({ ...JSON.parse(line), id: null }));
}

async function checkDatabases() {
  const { cases } = await prepareRun({ files, protocol: "trip-end", split: "val", limit: Number(limit) });
  const queries = cases.map(({ target }) => JSON.stringify({ user: target.user, at: formatInstant(target.atMs) }));
  writeFileSync(path("queries.jsonl"), queries.join("\n"));
  const expected = await predictionsOn(path("sqlite"));
  deepStrictEqual(await predictionsOn(url), expected);
  console.log(`SQLite and PostgreSQL agree on ${expected.length} predictions.`);
}

try {
  for (const check of checks.length > 0 ? checks : ["databases", "frozen", "online"]) {
    await (check === "databases" ? checkDatabases() : checkQueue(check));
  }
} finally {
  await postgres.close();
  rmSync(scratch, { recursive: true });
}
