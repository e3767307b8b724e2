// The goals for speed and size, as ratios from one run. It needs an idle machine.
// Usage: npm run bench -- FOLDER-WITH-nyc-AND-cases [10x|100x] [--against 0.1.0/dist/src/cli/main.js] [--batch 10000]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatCount } from "../src/domain/wording.ts";
import { quantile } from "../src/eval/metrics.ts";
import { Whither } from "../src/workspace/whither.ts";
import { CLI } from "../test/support/cli.ts";
import { commandsOf } from "./commands.ts";
import { longestWaitsMs, startServer, throughputs } from "./served.ts";
import { workloadsIn } from "./workloads.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { against: { type: "string" }, batch: { type: "string", default: "10000" } },
});
const [data = "../shared/data", size = "100x"] = positionals;
const scratch = mkdtempSync(join(tmpdir(), "whither-"));
const STORED_RUNS = 50;

/** Prints a row. The goal is a bound on the ratio of `value` to `base`. */
function row(name: string, value: number, base: number, goal: `${"≤" | "≥"} ${number}`): void {
  const [ratio, bound] = [value / base, Number(goal.slice(2))];
  const isMet = goal.startsWith("≤") ? ratio <= bound : ratio >= bound;
  const cells = [value, base].map((figure) => (figure < 100 ? figure.toFixed(1) : formatCount(Math.round(figure))));
  console.log(`| ${[name, ...cells, ratio.toFixed(2), `${goal}${isMet ? "" : ", missed"}`].join(" | ")} |`);
}

async function prepare(name: string) {
  const folder = mkdtempSync(join(scratch, name));
  const { files, questions } = await workloadsIn(data)[name]!(folder, Number(values.batch));
  const [workspace, batch] = [join(folder, "workspace"), join(folder, "batch.jsonl")];
  writeFileSync(batch, questions.map((question) => `${JSON.stringify(question)}\n`).join(""));
  const { user, at } = questions[0]!;
  const predict = ["predict", "--user", user, "--at", at];
  return { files, questions, workspace, batch, user, at, predict, run: commandsOf(CLI, workspace) };
}
const [small, large] = [await prepare("new-york"), await prepare(size)];
type Side = typeof small;

/** The median time on the large workspace against that on New York, taken in turns. */
async function compare(
  name: string,
  times: number,
  time: (side: Side, turn: number) => Promise<number> | number,
  goal: number,
) {
  const [onLarge, onSmall]: [number[], number[]] = [[], []];
  for (let turn = 0; turn < times; turn++) {
    onLarge.push(await time(large, turn));
    onSmall.push(await time(small, turn));
  }
  row(`${name}, ms`, quantile(onLarge, 0.5)!, quantile(onSmall, 0.5)!, `≤ ${goal}`);
}

async function importing(): Promise<void> {
  small.run("import", ...small.files);
  small.run(...small.predict);
  const [importMs, firstMs] = [large.run("import", ...large.files).ms, large.run(...large.predict).ms];
  row("The first `predict`, against a later one, ms", firstMs, small.run(...small.predict).ms, "≤ 3");
  if (!values.against) return;
  const run = commandsOf(values.against, `${large.workspace}-other`);
  const otherMs = run("import", ...large.files).ms + run(...large.predict).ms;
  row("With its import, against the other build, s", (importMs + firstMs) / 1000, otherMs / 1000, "≤ 0.6");
}

async function asking(): Promise<void> {
  await compare("`predict`", 5, ({ run, predict }) => run(...predict).ms, 1.5);
  await compare("`forecast`", 5, ({ run, user, at }) => run("forecast", "--user", user, "--from", at).ms, 1.5);
  await compare("`status`", 5, ({ run }) => run("status").ms, 1.5);
  const [many, few] = [large, small].map(({ run, batch, questions }) => {
    const { ms, megabytes } = run("predict", "--batch", batch);
    return { ms: ms / questions.length, megabytes };
  });
  row("Each of a batch, ms", many!.ms, few!.ms, "≤ 1.5");
  row("All of its processes, against 1 GB, MB", many!.megabytes, 1000, "≤ 1");
}

async function listing(): Promise<void> {
  const servers = new Map([
    [small, await startServer(CLI, small.workspace, "--processes", "1")],
    [large, await startServer(CLI, large.workspace, "--processes", "1")],
  ]);
  const timeOf = (pathOf: (turn: number) => string) => async (side: Side, turn: number) => {
    const startMs = performance.now();
    await servers.get(side)!.call(pathOf(turn));
    return performance.now() - startMs;
  };
  const words = ["gym", "park", "cafe", "office", "no such place"];
  await compare(
    "Listing places over HTTP",
    50,
    timeOf(() => "/v1/places"),
    3,
  );
  await compare(
    "Searching them",
    50,
    timeOf((turn) => `/v1/places?search=${encodeURIComponent(words[turn % words.length]!)}`),
    3,
  );
  for (const [side, server] of servers) {
    const longestMs = Math.max(...Object.values(await longestWaitsMs(server, side.questions)));
    row(
      `The longest wait behind a request on ${side === small ? "New York" : size}, against 100 ms`,
      longestMs,
      100,
      "≤ 1",
    );
    await server.stop();
  }
}

async function writing(): Promise<void> {
  const observe = ({ run, questions }: Side, turn: number) =>
    run("observe", "--user", questions[turn]!.user, "--at", questions[turn]!.at, "--place", "somewhere").ms;
  await compare("`observe`", 5, observe, 1.5);
  function afterEdits({ run, user, predict }: Side): number {
    const early = ["--user", user, "--at", "2001-01-01T00:00Z"];
    run("observe", ...early, "--place", "somewhere");
    const addedMs = run(...predict).ms;
    run("visits", "remove", ...early);
    return Math.max(addedMs, run(...predict).ms);
  }
  await compare("`predict` after an early visit is added or removed", 3, afterEdits, 1.5);

  const whither = await Whither.open({ workspace: small.workspace });
  const { bytes } = await whither.store.status();
  for (const question of small.questions.slice(0, STORED_RUNS)) await whither.predict(question);
  const storedBytes = (await whither.store.status()).bytes - bytes;
  await whither.close();
  row("A stored prediction, against 25 KB", storedBytes / STORED_RUNS / 1000, 25, "≤ 1");
}

async function serving(other: string): Promise<void> {
  const workspace = `${small.workspace}-other`;
  commandsOf(other, workspace)("import", ...small.files);
  const servers = [await startServer(CLI, small.workspace), await startServer(other, workspace)];
  const [ours, theirs] = await throughputs(servers, small.questions);
  for (const server of servers) await server.stop();
  row("`serve` on New York, against the other build, a second", ours!, theirs!, "≥ 1.5");
}

try {
  console.log(`| | ${size} | New York, or as named | Ratio | Goal |\n| --- | --: | --: | --: | --- |`);
  for (const measure of [importing, asking, listing, writing]) await measure();
  if (values.against) await serving(values.against);
} finally {
  rmSync(scratch, { recursive: true });
}
