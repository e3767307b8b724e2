import { randomUUID } from "node:crypto";
import { z } from "zod";
import { topologyOf } from "../../graphs/topologies/index.ts";
import type { TopologyChoice } from "../../graphs/topology.ts";
import type { Budget } from "../chat/budget.ts";
import type { ModelClient } from "../chat/client.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import { checkedQuerySchema, type QueryInput } from "../domain/query.ts";
import { MINUTE_MS } from "../domain/time.ts";
import { counted } from "../domain/wording.ts";
import { groupBy } from "../eval/filters.ts";
import { isSequential, type localScorer, type Scored } from "../eval/scoring.ts";
import { sharedBudget } from "./budget.ts";
import { every, type Notify, openQueueDatabase, RUNS } from "./database.ts";
import { dispatch, type Split } from "./dispatch.ts";
import type { Work } from "./messages.ts";
import { sentTopology } from "./sent-topology.ts";

const PATIENCE_MS = 5 * MINUTE_MS;
const UPKEEP_MS = 1000;
/** Local cases take a few milliseconds each. Jobs that must wait for one another are longer, as handing over costs. */
const LOCAL_JOB_SIZE = { free: 100, inTurn: 500 };

const settingsSchema = z.object({
  jobSize: z.int().min(1).optional().describe("Cases or queries in a job."),
  leaseSeconds: z.int().min(3).max(3600).default(30).describe("A worker silent for this long loses its job."),
  budgetTokens: z.int().min(0).optional().describe("The most that all workers together may spend."),
});
export type QueueOptions = z.input<typeof settingsSchema> & { notify?: Notify };

export interface Queue {
  /** For `evaluate`, `sweep` and `search`. */
  score: typeof localScorer;
  /** `Whither.predictBatch` on the workers. `models` gives them its settings, and is told what they spent. */
  predictBatch(
    queries: QueryInput[],
    options?: { topology?: TopologyChoice | undefined; models?: ModelClient | undefined },
  ): AsyncGenerator<Prediction>;
  /** For whatever this process asks a model itself, as a fit does. */
  budget: Budget | undefined;
  /** Cancels what is unfinished, and removes all that was put in the queue. */
  close(): Promise<void>;
}

function describeOrder(lag: number, jobSize: number): string {
  const atOnce = counted(Math.max(1, Math.floor(lag / jobSize)), "job");
  const why = `Online memory keeps its order: a lesson serves from ${counted(lag, "case")} later`;
  return `${why}, so ${atOnce} can run at a time. A larger --lesson-lag or --memory frozen allows more, but changes the results.`;
}

/**
 * Hands work to the workers on a PostgreSQL workspace.
 *
 * @example
 * const queue = await openQueue("postgres://whither@db/whither");
 * await evaluate({ files: ["visits.csv"], memory: "frozen" }, { score: queue.score }).finally(queue.close);
 */
export async function openQueue(url: string, options: QueueOptions = {}): Promise<Queue> {
  const { jobSize, leaseSeconds, budgetTokens } = parseInput(settingsSchema, options, "The queue's configuration");
  const { notify = () => {} } = options;
  const database = await openQueueDatabase(url, notify, PATIENCE_MS);
  const { boss, query, patiently } = database;
  const run = randomUUID();
  const register = `insert into ${RUNS} (id, tokens_left) values ($1, $2) on conflict do nothing`;
  await patiently(() => database.tidy().then(() => query(register, [run, budgetTokens ?? null])));
  const stopUpkeep = every(UPKEEP_MS, async () => {
    await query(`update ${RUNS} set seen_at = now() where id = $1`, [run]);
    await boss.expire();
  });

  const said = new Set<string>();
  const notifyOnce: Notify = (text) => {
    if (!said.has(text)) notify(text);
    said.add(text);
  };

  async function* spread<Item>(work: Work, range: Omit<Split, "jobSize">, client?: ModelClient) {
    const models = client?.settings;
    if (models?.mode === "dry-run" || (models?.budgetTokens !== undefined && budgetTokens === undefined)) {
      const cause = "Workers can neither make a dry run nor share a budget that the queue does not hold.";
      throw new WhitherError("invalid-input", cause, "Make a dry run without the queue, and give a budget to it.");
    }
    if (client && !client.isPortable) {
      throw new WhitherError(
        "invalid-input",
        "A model object cannot be sent to the workers.",
        "Give the model's name.",
      );
    }
    const { order } = range;
    const usual = models ? 2 * models.concurrency : LOCAL_JOB_SIZE[order?.lag === 1 ? "inTurn" : "free"];
    const answersEach = work.type === "evaluation" && !models ? work.assignments.at(-1)?.runs.length : undefined;
    const split = { ...range, jobSize: jobSize ?? Math.ceil(usual / (answersEach ?? 1)) };
    if (order) notifyOnce(describeOrder(order.lag, split.jobSize));
    const task = { ...work, models, hasBudget: budgetTokens !== undefined };
    const dispatcher = { database, run, leaseSeconds, notify: notifyOnce };
    for await (const { items, usage, refusal } of dispatch<Item>(dispatcher, task, split)) {
      client?.addUsage(usage);
      yield* items;
      if (refusal) throw new WhitherError(refusal.code, "A worker reports:", refusal.message);
    }
  }

  let closing: Promise<void> | undefined;
  return {
    budget: budgetTokens === undefined ? undefined : sharedBudget(database, run),
    score: (runs, { models, share } = {}) =>
      async function* (assignments) {
        // A run that learns waits for its own lessons, so it goes alone.
        for (const group of groupBy(runs.keys(), (at) => (isSequential(runs[at]!.run) ? at : -1)).values()) {
          const own = assignments
            .map(({ index, runs: asked }) => ({
              index,
              runs: [...group.keys()].filter((at) => asked.includes(group[at]!)),
            }))
            .filter(({ runs: asked }) => asked.length > 0);
          const sent = group.map((at) => {
            const { topology, read: _, ...run } = runs[at]!.run;
            return { topology: sentTopology(topology, run.code), run, training: runs[at]!.training };
          });
          const { run, earlier = [] } = runs[group[0]!]!;
          const order = isSequential(run) ? { lag: run.settings.lessonLag, earlier } : undefined;
          // Lessons are counted from the first case, so the list of a run that learns starts there.
          const done = order ? earlier.map(({ index }) => ({ index, runs: [] })) : [];
          const work: Work = { type: "evaluation", runs: sent, assignments: [...done, ...own], share };
          const range = { from: done.length, to: done.length + own.length, order };
          for await (const [at, line] of spread<Scored>(work, range, models)) yield [group[at]!, line];
        }
      },
    predictBatch(inputs, { topology, models } = {}) {
      const queries = inputs.map((input) => parseInput(checkedQuerySchema, input, "The query"));
      const work: Work = { type: "batch", topology: sentTopology(topologyOf(topology)), queries };
      return spread<Prediction>(work, { from: 0, to: queries.length }, models);
    },
    close() {
      stopUpkeep();
      closing ??= database
        .tidy(run)
        .catch(() => notify("This run's jobs could not be removed. A worker removes them after ten minutes."))
        .finally(database.close);
      return closing;
    },
  };
}
