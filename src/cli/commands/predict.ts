import { once } from "node:events";
import { Option } from "commander";
import type { Topology } from "../../../graphs/topology.ts";
import { WhitherError } from "../../domain/errors.ts";
import type { QueryInput } from "../../domain/query.ts";
import type { TraceEvent } from "../../domain/trace.ts";
import type { IntentionEdit } from "../../workspace/intention-edit.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import type { Whither } from "../../workspace/whither.ts";
import { describePrediction } from "../describe.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand, parseJson, wholeNumber } from "../options.ts";
import { printNote, printResult } from "../output.ts";
import { type QueueFlags, queueFrom, withQueueFlags } from "../queue-options.ts";
import { asJson, sharedBatch } from "../shared-batch.ts";
import { withTraceView } from "../trace-view.ts";
import { withWhither } from "../workspace.ts";

interface Options extends CommonOptions, ModelFlags, QueueFlags {
  user?: string;
  at?: string;
  topology?: string;
  top?: number;
  new?: boolean;
  trace?: boolean;
  batch?: string;
  jobs?: number;
  id?: string;
  pauseAfter?: string;
  resume?: string;
  fork?: string;
  checkpoint?: string;
  intention?: IntentionEdit;
  answer?: { value: unknown };
  note?: string;
}

const QUESTION = ["user", "at", "top", "new", "note", "batch", "id"];

function queryOf({ user, at, top, new: onlyNew, note }: Options): QueryInput {
  if (user === undefined)
    throw new WhitherError("invalid-input", "No user was named.", "Give --user ID or --batch FILE.");
  return { user, at, top, new: onlyNew, note };
}

function eventsOf({ runs }: Whither, options: Options, topology?: Topology): AsyncIterable<TraceEvent> {
  const { id, pauseAfter, intention, answer, checkpoint } = options;
  if (options.resume !== undefined)
    return runs.resume(options.resume, { topology, pauseAfter, intention, answer: answer?.value });
  if (options.fork !== undefined) return runs.fork(options.fork, { topology, pauseAfter, intention, checkpoint });
  return runs.start(queryOf(options), { topology, id, pauseAfter });
}

function describePause(
  { id, next, interrupts }: TraceEvent & { type: "paused" },
  topology: string | undefined,
): string {
  const command = `whither predict --resume ${id}${topology === undefined ? "" : ` --topology ${topology}`}`;
  if (interrupts.length === 0) return `Paused before ${next.join(", ")}. Go on with: ${command}`;
  return `An agent asks: ${JSON.stringify(interrupts[0]!.value)}\nAnswer with: ${command} --answer JSON`;
}

async function predictOne(whither: Whither, options: Options, topology?: Topology): Promise<void> {
  if (options.dryRun) {
    if ((options.resume ?? options.fork) !== undefined) {
      throw new WhitherError(
        "invalid-input",
        "A dry run cannot resume or fork, which would store its answers.",
        "Give --user.",
      );
    }
    await whither.preview(queryOf(options), { topology });
    return;
  }
  const events = eventsOf(whither, options, topology);
  for await (const event of options.trace ? withTraceView(events) : events) {
    if (event.type === "prediction") {
      printResult(options, event.prediction, describePrediction);
      if (!options.json) printNote(`Each step: whither trace ${event.prediction.id}`);
    }
    if (event.type === "paused") printResult(options, event, (paused) => describePause(paused, options.topology));
  }
}

async function predictBatch(whither: Whither, path: string, options: Options, topology?: Topology): Promise<void> {
  const { readQueries } = await import("../batch-file.ts");
  const queries = (await readQueries(path)).map((query) => ({ top: options.top, new: options.new, ...query }));
  const queue = await queueFrom(options);
  try {
    const { models } = whither.services;
    const lines = queue
      ? asJson(queue.predictBatch(queries, { topology, models }))
      : sharedBatch(whither, queries, { workspace: options.workspace, topology, jobs: options.jobs });
    for await (const line of lines) {
      if (options.dryRun) continue;
      if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain");
    }
  } finally {
    await queue?.close();
  }
}

export const command = defineCommand("predict", "predict a user's next visit")
  .option("--user <id>", "whose visit")
  .option("--at <time>", "the time asked about, local without an offset (default: the next visit, whenever it comes)")
  .option("--note <text>", 'what the user says of this visit, as in "leg day"')
  .option("--topology <name|file>", "which agents run (default: full)")
  .option("--top <k>", "how many places (default: 10)", wholeNumber(1))
  .option("--new", "rank only places that the user has never been to")
  .option("--trace", "show each agent at work, on stderr")
  .addOption(
    new Option("--batch <file>", 'answer JSON Lines of {"user", "at"}, one prediction a line; - is stdin').conflicts([
      "user",
      "at",
      "note",
      "trace",
      "id",
      "pauseAfter",
    ]),
  )
  .addOption(
    new Option("--jobs <n>", "processes for a batch on the local engine (default: one for each core)")
      .argParser(wholeNumber(1))
      .conflicts(["user", "resume", "fork", "queue"]),
  )
  .option("--id <id>", "name the run, to be able to resume it if it is killed")
  .option("--pause-after <step>", "stop at the checkpoint after this step")
  .addOption(new Option("--resume <id>", "go on with a paused or killed run").conflicts([...QUESTION, "fork"]))
  .addOption(new Option("--fork <id>", "run again from a past run's checkpoint, as a new run").conflicts(QUESTION))
  .addOption(
    new Option("--checkpoint <id>", "with --fork (default: just after the intention)").conflicts([
      ...QUESTION,
      "resume",
    ]),
  )
  .addOption(
    new Option(
      "--intention <json>",
      'with --resume or --fork, as in {"categories":[{"category":"Gym","probability":1}]}',
    )
      .argParser((text) => parseJson(text, "--intention"))
      .conflicts(QUESTION),
  )
  .addOption(
    new Option("--answer <json>", "with --resume, the answer to an agent's interrupt")
      // Commander would take a parsed null for an empty text.
      .argParser((text) => ({ value: parseJson(text, "--answer") }))
      .conflicts([...QUESTION, "fork", "intention"]),
  )
  .action(async (options: Options) => {
    const topology = options.topology === undefined ? undefined : await loadTopology(options.topology);
    const { batch, trace = false } = options;
    if (batch === undefined && (options.queue ?? options.jobSize ?? options.lease)) {
      throw new WhitherError("invalid-input", "Only a batch can be queued.", "Give --batch FILE.");
    }
    await withWhither(
      options,
      (whither) =>
        batch === undefined ? predictOne(whither, options, topology) : predictBatch(whither, batch, options, topology),
      { models: { ...modelOptionsFrom(options, topology), streamTokens: trace } },
    );
  });

withModelOptions(withQueueFlags(command), { dryRun: true });
