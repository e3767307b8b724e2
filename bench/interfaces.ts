// Each feature's time in milliseconds, through each way in. Everything but the dev server runs on the build.
import { execFileSync } from "node:child_process";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatInstant, HOUR_MS } from "../src/domain/time.ts";
import { quantile } from "../src/eval/metrics.ts";
import { packageFile } from "../src/runtime/package-files.ts";
import { CLI } from "../test/support/cli.ts";
import { startDevServer } from "../test/support/dev-server.ts";
import { startServer } from "./served.ts";
import type { Question } from "./workloads.ts";

export interface Bench {
  folder: string;
  workspace: string;
  questions: Question[];
  /** A visit that is later than all the others. */
  nextVisit(): Question & { place: string };
}
type Times = Record<string, number>;

const EMPTY_GRAPH = `
  import { END, START, StateGraph } from "@langchain/langgraph";
  import { z } from "zod";
  const graph = new StateGraph(z.object({ user: z.string() }))
    .addSequence(["a", "b", "c", "d", "e"].map((name) => [name, () => ({})]))
    .addEdge(START, "a").addEdge("e", END).compile();
  for (let run = 0; run < Number(process.argv[1]); run++) await graph.invoke({ user: "u" });`;
const script = (source: string, ...args: string[]) => ["--input-type=module", "--eval", source, ...args];
const flagsOf = (fields: object) => Object.entries(fields).flatMap(([name, value]) => [`--${name}`, value]);
const forecastOf = ({ user, at }: Question) => ({ user, from: at, hours: 24 });

export function laterVisits(endMs: number, place: string, questions: Question[]): Bench["nextVisit"] {
  let count = 0;
  return () => ({ ...questions[count % questions.length]!, place, at: formatInstant(endMs + ++count * HOUR_MS) });
}

export function timeCli({ folder, workspace, questions, nextVisit }: Bench): Times {
  function elapsedMs(args: string[]): number {
    const out = openSync(join(folder, "out"), "w");
    const startMs = performance.now();
    execFileSync(process.execPath, args, { stdio: ["ignore", out, "pipe"] });
    closeSync(out);
    return performance.now() - startMs;
  }
  const best = (args: () => string[]) => Math.min(...Array.from({ length: 5 }, () => elapsedMs(args())));
  const whither = (...args: string[]) => [CLI, ...args, "--workspace", workspace];
  function batchOf(count: number, ...flags: string[]): string[] {
    const lines = questions.slice(0, count).map((question) => JSON.stringify(question));
    writeFileSync(join(folder, "batch"), lines.join("\n"));
    return whither("predict", "--batch", join(folder, "batch"), ...flags);
  }
  const each = (argsOf: (count: number) => string[]) =>
    (elapsedMs(argsOf(questions.length)) - best(() => argsOf(1))) / (questions.length - 1);
  const predict = () => whither("predict", ...flagsOf(questions[0]!));
  return {
    "the first `predict` after an import": elapsedMs(predict()),
    predict: best(predict),
    "*starting Node and importing LangGraph*": best(() => script('import "@langchain/langgraph";')),
    "each of a batch": each(batchOf),
    "each of a batch, `--jobs 1`": each((count) => batchOf(count, "--jobs", "1")),
    "*each run of an empty five-node graph*": each((count) => script(EMPTY_GRAPH, String(count))),
    observe: best(() => whither("observe", ...flagsOf(nextVisit()))),
    forecast: best(() => whither("forecast", ...flagsOf(forecastOf(questions[0]!)))),
    status: elapsedMs(whither("status")),
    fit: elapsedMs(whither("fit")),
  };
}

const warmMedian = (timesMs: number[]) => quantile(timesMs.slice(timesMs.length >> 1), 0.5)!;

/** The median time of each call, over `count` questions after as many to warm up. */
async function medians(questions: Question[], count: number, calls: Record<string, (asked: Question) => unknown>) {
  const times: Times = {};
  for (const [name, call] of Object.entries(calls)) {
    const timesMs: number[] = [];
    for (const question of questions.slice(0, 2 * count)) {
      const startMs = performance.now();
      await call(question);
      timesMs.push(performance.now() - startMs);
    }
    times[name] = warmMedian(timesMs);
  }
  return times;
}

export async function timeLibrary({ workspace, questions, nextVisit }: Bench): Promise<Times> {
  const { Whither }: typeof import("../src/index.ts") = await import(packageFile("dist/src/index.js"));
  const whither = await Whither.open({ workspace });
  const agentsMs: number[] = [];
  async function preview(question: Question) {
    let sumMs = 0;
    await whither.preview(question, {
      onEvent: (event) => (sumMs += event.type === "agent-end" ? event.elapsedMs : 0),
    });
    agentsMs.push(sumMs);
  }
  const times = {
    ...(await medians(questions, 600, { preview })),
    "of which the agents and their models": warmMedian(agentsMs),
    ...(await medians(questions, 100, {
      "preview, asked again": (question) => whither.preview(question),
      "preview of new places": (question) => whither.preview({ ...question, new: true }),
      predict: (question) => whither.predict(question),
      observe: () => whither.observe(nextVisit()),
    })),
    ...(await medians(questions, 20, { forecast: (question) => whither.forecast(forecastOf(question)) })),
  };
  await whither.close();
  return times;
}

export async function timeHttp({ workspace, questions, nextVisit }: Bench): Promise<Times> {
  const { call, stop } = await startServer(CLI, workspace);
  const times = {
    ...(await medians(questions, 300, { predict: (question) => call("/v1/predictions", question) })),
    ...(await medians(questions, 20, {
      stream: (question) => call("/v1/predictions", question, "text/event-stream"),
      visit: () => call("/v1/visits", nextVisit()),
      forecast: (question) => call("/v1/forecasts", forecastOf(question)),
      "list users": () => call("/v1/users"),
      "list places": () => call("/v1/places"),
    })),
  };
  await stop();
  return times;
}

export async function timeDevServer({ folder, workspace, questions }: Bench): Promise<Times> {
  const { client, close } = await startDevServer(join(folder, "project"), workspace);
  return medians(questions, 5, { run: (input) => client.runs.wait(null, "full", { input: { ...input } }) }).finally(
    close,
  );
}
