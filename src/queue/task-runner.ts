import { setImmediate } from "node:timers/promises";
import { pMapIterable } from "p-map";
import { buildPredictionGraph } from "../../graphs/prediction-graph.ts";
import { tokenBudget } from "../chat/budget.ts";
import { ModelClient } from "../chat/client.ts";
import type { ReplyCache } from "../chat/reply-cache.ts";
import { Ledger, type Usage } from "../chat/usage.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Scenes } from "../domain/scene.ts";
import { readDataset } from "../eval/dataset.ts";
import type { TrackedTopology } from "../eval/run-topology.ts";
import { isSequential, type Learned, localScorer } from "../eval/scoring.ts";
import { predictOnce } from "../workspace/graph-set.ts";
import { sharedBudget } from "./budget.ts";
import { INPUTS, isOutage, type QueueDatabase } from "./database.ts";
import { type Job, type Outcome, type Task, unpack } from "./messages.ts";
import { receivedTopology } from "./sent-topology.ts";

/** What a worker brings to every task. */
export interface Equipment {
  database: QueueDatabase;
  scenes: Scenes;
  replies: ReplyCache;
  topologies: TrackedTopology[];
  apiKey: string | undefined;
  /** The only servers that the key is sent to, since a job can name any. */
  keyUrls: string[];
}

/** Does one job of a task. It throws if another try, or another worker, might do better. */
export type TaskRunner = (job: Job) => Promise<Outcome>;

/** Once the task is cancelled, the cache and the budget throw, so that no further request leaves. */
function clientFor({ models, hasBudget }: Task, { run, task }: Job, equipment: Equipment, signal: AbortSignal) {
  if (!models) return undefined;
  const { database, replies, keyUrls } = equipment;
  const unlessCancelled = async <T>(work: () => Promise<T>) => {
    signal.throwIfAborted();
    return database.patiently(work);
  };
  const budget = hasBudget ? sharedBudget(database, run) : tokenBudget(Infinity);
  const { baseUrl, embeddingBaseUrl = baseUrl } = models;
  return new ModelClient(models, {
    apiKey: [baseUrl, embeddingBaseUrl].every((url) => keyUrls.includes(url)) ? equipment.apiKey : undefined,
    cache: {
      reply: (key) => unlessCancelled(() => replies.reply(key)),
      saveReply: (...reply) =>
        unlessCancelled(async () => {
          // The signal comes up to a second late, and a reply must not outlive the `forget` that cancelled its task.
          if (await database.holds(task)) await replies.saveReply(...reply);
        }),
    },
    budget: { ...budget, take: (tokens) => unlessCancelled(() => budget.take(tokens)) },
  });
}

/** Gives what was spent since it was last called. Jobs overlap, so only the sum over them is exact. */
function meterOf(client: ModelClient | undefined): () => Usage[] {
  let reported: Usage[] = [];
  return () => {
    const change = new Ledger({});
    for (const { agent, model, requests, cached, inputTokens, outputTokens } of reported) {
      const undone = { requests: -requests, cached: -cached, inputTokens: -inputTokens, outputTokens: -outputTokens };
      change.add(agent, model, undone);
    }
    reported = client?.usage() ?? [];
    for (const row of reported) change.add(row.agent, row.model, row);
    return change.rows();
  };
}

const KEY_REMEDY = "Workers use their own OPENAI_API_KEY, and send it only to their own --base-url.";

/** Reads a job's task, and prepares what all its jobs share. */
export async function openTask(first: Job, equipment: Equipment, signal: AbortSignal): Promise<TaskRunner> {
  const { database, scenes } = equipment;
  async function inputs<T>(after: number, upTo: number): Promise<T[]> {
    const text = `select packed from ${INPUTS} where task = $1 and up_to > $2 and up_to <= $3 order by up_to`;
    const rows = await database.patiently(() => database.query<{ packed: Buffer }>(text, [first.task, after, upTo]));
    if (rows.length === 0) throw new WhitherError("not-found", "The run was cancelled.", "Nothing more is needed.");
    return Promise.all(rows.map(({ packed }) => unpack<T>(packed)));
  }
  const task = (await inputs<Task>(-1, 0))[0]!;
  const models = clientFor(task, first, equipment, signal);
  const spent = meterOf(models);

  let itemsOf: (job: Job) => AsyncIterable<unknown>;
  if (task.type === "batch") {
    const topology = receivedTopology(task.topology, equipment.topologies);
    const graph = buildPredictionGraph(topology, { scenes, models });
    itemsOf = ({ from, to }) =>
      pMapIterable(task.queries.slice(from, to), (query) => predictOnce(graph, query, {}), {
        concurrency: models?.lookahead ?? 1,
      });
  } else {
    const { assignments, share } = task;
    const runs = task.runs.map(({ topology, run, training }) => ({
      run: { ...run, topology: receivedTopology(topology, equipment.topologies), read: readDataset },
      training,
    }));
    const learned: Learned[] = [];
    const frozen = isSequential(runs[0]!.run) ? undefined : localScorer(runs, { models, share });
    itemsOf = async function* ({ from, to, known }) {
      if (learned.length < known) {
        for (const line of (await inputs<Learned[]>(learned.length, known)).flat()) learned[line.index] = line;
      }
      const score = frozen ?? localScorer([{ ...runs[0]!, earlier: learned.slice(0, known) }], { models });
      yield* score(assignments.slice(from, to));
    };
  }

  return async (job) => {
    const items: unknown[] = [];
    try {
      for await (const item of itemsOf(job)) {
        items.push(item);
        // The local engine never waits, and the lease must be renewed meanwhile.
        await setImmediate();
        signal.throwIfAborted();
      }
      return { items, usage: spent() };
    } catch (error) {
      if (!(error instanceof WhitherError) || isOutage(error)) throw error;
      const { code, message } = error as WhitherError;
      const refusal = { code, message: code === "model-refused" ? `${message} ${KEY_REMEDY}` : message };
      return { items, usage: spent(), refusal };
    }
  };
}
