import { setImmediate } from "node:timers/promises";
import { buildPredictionGraph } from "../../graphs/prediction-graph.ts";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { defineTopology, type Topology, type TopologyInput } from "../../graphs/topology.ts";
import { tokenBudget } from "../chat/budget.ts";
import { ModelClient } from "../chat/client.ts";
import type { ReplyCache } from "../chat/reply-cache.ts";
import { Ledger, type Usage } from "../chat/usage.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Scenes } from "../domain/scene.ts";
import { readDataset } from "../eval/dataset.ts";
import { differences } from "../eval/run-log.ts";
import { isUnseen, type TrackedTopology } from "../eval/run-topology.ts";
import { isSequential, type Learned, localScorer } from "../eval/scoring.ts";
import { inOrder } from "../runtime/in-order.ts";
import { sharedBudget } from "./budget.ts";
import { INPUTS, isOutage, type QueueDatabase } from "./database.ts";
import { codeOf, type Job, type Outcome, type Task, unpack, type Wiring } from "./messages.ts";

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

function topologyFor(wiring: Wiring, own: TrackedTopology[]): Topology {
  const known = [...own.map(({ topology }) => topology), ...TOPOLOGIES];
  const namesake = known.filter(({ name }) => name === wiring.topology.name);
  const offered = [...namesake, ...known].flatMap(({ agents }) => agents);
  const agents = wiring.agents.map((name) => {
    const agent = offered.find((other) => other.name === name);
    if (agent) return agent;
    const remedy = "Start each worker with --topology and the file that defines it.";
    throw new WhitherError("invalid-topology", `This worker has no agent "${name}".`, remedy);
  });
  const topology = defineTopology({ ...wiring.topology, agents } as TopologyInput);
  const changes = differences(codeOf(topology), wiring.code);
  const loaded = own.flatMap(({ code }) => code);
  if (!loaded.some(isUnseen) && wiring.fingerprints.some((fingerprint) => !loaded.includes(fingerprint))) {
    changes.push("a topology's source differs");
  }
  if (changes.length === 0) return topology;
  const cause = `This worker runs other code than the command does (${changes.join("; ")}).`;
  throw new WhitherError("invalid-topology", cause, "Use one build of Whither, and the same topology files, for both.");
}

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
    const topology = topologyFor(task.wiring, equipment.topologies);
    const graph = buildPredictionGraph(topology, { scenes, models });
    itemsOf = ({ from, to }) =>
      inOrder(
        task.queries.slice(from, to),
        models?.lookahead ?? 1,
        async (query) => (await graph.invoke(query)).prediction,
      );
  } else {
    const { assignments, share } = task;
    const runs = task.runs.map(({ wiring, run, training }) => ({
      run: { ...run, topology: topologyFor(wiring, equipment.topologies), read: readDataset },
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
