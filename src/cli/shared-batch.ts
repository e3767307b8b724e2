import { spawn } from "node:child_process";
import { setFlagsFromString } from "node:v8";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import type { Topology } from "../../graphs/topology.ts";
import { WhitherError } from "../domain/errors.ts";
import type { QueryInput } from "../domain/query.ts";
import type { History } from "../history/history.ts";
import { roomForProcesses } from "../runtime/cores.ts";
import { IN_MEMORY } from "../store/sqlite.ts";
import type { Whither } from "../workspace/whither.ts";
import { type Dealt, dealByRegion, dealInTurn } from "./batch-deal.ts";
import { outputLines } from "./output-lines.ts";

/** Fewer than this do not repay a process's start and warming up. */
const QUERIES_EACH = 750;
/** A process grows by about this much, and by as much again as it took to open the workspace. */
const GROWTH_BYTES = 2 ** 29;
/** Up to this many visits, a process keeps all that it reads. */
const SMALL_VISITS = 500_000;
/** In a larger workspace this many queries are sorted at a time, and their answers wait for their turn. */
const SORTED_QUERIES = 20_000;

interface Batch {
  workspace: string;
  topology: Topology | undefined;
  jobs: number | undefined;
}

function processesFor(count: number, { jobs }: Batch): number {
  const room = roomForProcesses(2 * process.memoryUsage.rss() + GROWTH_BYTES);
  return Math.max(1, Math.min(count, jobs ?? Math.min(room, Math.floor(count / QUERIES_EACH))));
}

function startHelper(hand: Dealt[], { workspace, topology }: Batch) {
  const args = ["predict", "--batch", "-", "--jobs", "1", ...(topology ? ["--topology", topology.name] : [])];
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1]!, ...args], {
    // The environment, unlike the arguments, is hidden from other users, and the location may hold a password.
    env: { ...process.env, WHITHER_WORKSPACE: workspace },
    stdio: ["pipe", "pipe", "inherit"],
  });
  // A helper that fails is noticed by its missing answers.
  child.on("error", () => {});
  child.stdin.on("error", () => {}).end(hand.map(({ query }) => JSON.stringify(query)).join("\n"));
  return { child, lines: outputLines(child) };
}

export async function* asJson(values: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const value of values) yield JSON.stringify(value);
}

function* queriesIn(hand: Dealt[], history: History): Generator<QueryInput> {
  for (const [at, { query, region }] of hand.entries()) {
    if (at > 0 && region !== hand[at - 1]!.region) history.moveOn();
    yield query;
  }
}

/** This process answers the first hand, and a copy of it each of the others. The answers come in the batch's order. */
async function* answersTo(whither: Whither, hands: Dealt[][], batch: Batch): AsyncGenerator<string> {
  const { history } = await whither.scenes.current();
  const helpers = hands.slice(1).map((hand) => startHelper(hand, batch));
  const own = asJson(whither.predictBatch(queriesIn(hands[0]!, history), { topology: batch.topology }));
  const sources = [own, ...helpers.map(({ lines }) => lines)];
  const waiting = new Map<number, string>();
  let next = 0;
  try {
    for (const turn of hands[0]!.keys()) {
      for (const [hand, source] of sources.entries()) {
        const at = hands[hand]![turn]?.at;
        if (at === undefined) continue;
        const { value } = await source.next();
        if (value === undefined) {
          const remedy = "If memory ran out, give fewer --jobs.";
          throw new WhitherError("unavailable", "A process that shared the batch ended early.", remedy);
        }
        waiting.set(at, value);
        for (; waiting.has(next); waiting.delete(next++)) yield waiting.get(next)!;
      }
    }
  } finally {
    for (const { child } of helpers) child.kill();
  }
}

/** Each query's prediction as JSON, in order. */
export async function* sharedBatch(whither: Whither, queries: QueryInput[], batch: Batch): AsyncGenerator<string> {
  const { workspace, topology } = batch;
  // A model's limits and budget must be shared, and another process could not be set up as these are.
  if (whither.services.models || workspace === IN_MEMORY || (topology && !TOPOLOGIES.includes(topology))) {
    return yield* asJson(whither.predictBatch(queries, { topology }));
  }
  // Read first, so that the size of this process stands for that of the others.
  if ((await whither.scenes.whole()).visits().length <= SMALL_VISITS) {
    return yield* answersTo(whither, dealInTurn(queries, processesFor(queries.length, batch)), batch);
  }
  // Otherwise the regions that were let go stay in memory until the heap has grown fourfold.
  setFlagsFromString("--heap-growing-percent=70");
  for (let from = 0; from < queries.length; from += SORTED_QUERIES) {
    const some = queries.slice(from, from + SORTED_QUERIES);
    yield* answersTo(
      whither,
      dealByRegion(some, processesFor(some.length, batch), await whither.scenes.whole()),
      batch,
    );
  }
}
