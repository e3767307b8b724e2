import { spawn } from "node:child_process";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import type { Topology } from "../../graphs/topology.ts";
import { WhitherError } from "../domain/errors.ts";
import type { QueryInput } from "../domain/query.ts";
import { roomForProcesses } from "../runtime/cores.ts";
import { IN_MEMORY } from "../store/sqlite.ts";
import type { Whither } from "../workspace/whither.ts";
import { outputLines } from "./output-lines.ts";

/** Fewer than this do not repay a process's start and warming up. */
const QUERIES_EACH = 750;
/** A process grows by about this much, and by as much again as it took to open the workspace. */
const GROWTH_BYTES = 2 ** 29;

interface Batch {
  workspace: string;
  topology: Topology | undefined;
  jobs: number | undefined;
}

/** One where a model's limits and budget must be shared, or where another process could not be set up the same. */
async function processesFor(whither: Whither, count: number, { workspace, topology, jobs }: Batch): Promise<number> {
  if (whither.services.models || workspace === IN_MEMORY || (topology && !TOPOLOGIES.includes(topology))) return 1;
  // Read first, so that the size of this process stands for that of the others.
  await whither.scenes.current();
  const room = roomForProcesses(2 * process.memoryUsage.rss() + GROWTH_BYTES);
  return Math.max(1, Math.min(count, jobs ?? Math.min(room, Math.floor(count / QUERIES_EACH))));
}

function startHelper(queries: QueryInput[], { workspace, topology }: Batch) {
  const args = ["predict", "--batch", "-", "--jobs", "1", ...(topology ? ["--topology", topology.name] : [])];
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1]!, ...args], {
    // The environment, unlike the arguments, is hidden from other users, and the location may hold a password.
    env: { ...process.env, WHITHER_WORKSPACE: workspace },
    stdio: ["pipe", "pipe", "inherit"],
  });
  // A helper that fails is noticed by its missing answers.
  child.on("error", () => {});
  child.stdin.on("error", () => {}).end(queries.map((query) => JSON.stringify(query)).join("\n"));
  return { child, lines: outputLines(child) };
}

export async function* asJson(values: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const value of values) yield JSON.stringify(value);
}

/** Each query's prediction as JSON, in order. Queries are dealt in turn to this process and to copies of it. */
export async function* sharedBatch(whither: Whither, queries: QueryInput[], batch: Batch): AsyncGenerator<string> {
  const count = await processesFor(whither, queries.length, batch);
  const [own, ...others] = Array.from({ length: count }, (_, hand) => queries.filter((_, at) => at % count === hand));
  const helpers = others.map((hand) => startHelper(hand, batch));
  const hands = [
    asJson(whither.predictBatch(own!, { topology: batch.topology })),
    ...helpers.map(({ lines }) => lines),
  ];
  try {
    for (const at of queries.keys()) {
      const { value } = await hands[at % count]!.next();
      if (value === undefined) {
        const remedy = "If memory ran out, give fewer --jobs.";
        throw new WhitherError("unavailable", `The process that had query ${at + 1} ended early.`, remedy);
      }
      yield value;
    }
  } finally {
    for (const { child } of helpers) child.kill();
  }
}
