import { type Command, InvalidArgumentError, Option } from "commander";
import { namesOf } from "../../agents/executor.ts";
import { namesChatModel, settledSteps } from "../../graphs/outline.ts";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import type { Topology } from "../../graphs/topology.ts";
import type { ClientParts, ModelClient, UnsentPrompt } from "../chat/client.ts";
import { namesModel } from "../chat/connect.ts";
import { type ModelSettingsInput, modelSettingsSchema } from "../chat/settings.ts";
import type { Usage } from "../chat/usage.ts";
import { engineSchema } from "../domain/decisions.ts";
import { WhitherError } from "../domain/errors.ts";
import { counted, formatCount } from "../domain/wording.ts";
import { tracingSchema } from "../tracing/destination.ts";
import { decimalNumber, wholeNumber } from "./options.ts";
import { printNote, printResult } from "./output.ts";

/** The settings whose flags have the same names. */
const AS_NAMED = [
  "model",
  "baseUrl",
  "engine",
  "embeddingModel",
  "embeddingBaseUrl",
  "temperature",
  "seed",
  "reasoningEffort",
  "concurrency",
  "retries",
  "repairs",
  "toolRounds",
  "replySchema",
  "thinkingTokens",
] as const;

type AsNamed = (typeof AS_NAMED)[number];
/** A command line can only name its models. */
type ModelOptions = ModelSettingsInput & Pick<ClientParts, "onUnsent">;

export interface ModelFlags extends Pick<ModelOptions, AsNamed> {
  agentModel?: ModelOptions["agentModels"];
  price?: ModelOptions["prices"];
  timeout?: number;
  budget?: number;
  offline?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function agentModel(text: string, earlier: ModelOptions["agentModels"]) {
  const [, agent, model] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!agent) throw new InvalidArgumentError("Give it as in location-selector=gpt-4.1-mini.");
  return { ...earlier, [agent]: model! };
}

function price(text: string, earlier: ModelOptions["prices"]) {
  const [, model, input, output = "0"] = /^(.+)=([^,]+)(?:,(.+))?$/.exec(text) ?? [];
  if (!model) throw new InvalidArgumentError("Give it as in gpt-4.1-mini=0.4,1.6.");
  return { ...earlier, [model]: { input: decimalNumber(input!), output: decimalNumber(output) } };
}

/** Adds the options of a command that can use models. Offer `dryRun` only where the command then stores nothing. */
export function withModelOptions(command: Command, { dryRun = false } = {}): Command {
  const defaults = modelSettingsSchema.parse({});
  command
    .optionsGroup("Models (nothing is sent unless one is named; the key is OPENAI_API_KEY):")
    .addOption(new Option("--model <name>", "the chat model").env("WHITHER_MODEL"))
    .addOption(
      new Option("--base-url <url>", `an OpenAI-compatible server (default: ${defaults.baseUrl})`).env(
        "OPENAI_BASE_URL",
      ),
    )
    .addOption(
      new Option("--engine <name>", "how the agents decide (default: the topology's)")
        .choices(engineSchema.options)
        .env("WHITHER_ENGINE"),
    )
    .option("--agent-model <agent=name>", "another chat model for one agent; repeatable", agentModel)
    .addOption(
      new Option("--embedding-model <name>", "embeds notes, profiles and lessons; hf:NAME runs in this process").env(
        "WHITHER_EMBEDDING_MODEL",
      ),
    )
    .option("--embedding-base-url <url>", "the embedding model's server, if it is another")
    .option("--temperature <t>", "from 0 to 2 (default: 0, or 0.7 for a step with samples)", decimalNumber)
    .addOption(
      new Option("--reasoning-effort <level>", "how long a reasoning model thinks").choices(
        modelSettingsSchema.shape.reasoningEffort.unwrap().options,
      ),
    )
    .option("--budget <tokens>", "stop before spending more; run again to go on", wholeNumber(0))
    .option("--price <model=in,out>", "US dollars per million tokens, to report cost; repeatable", price)
    .option("--concurrency <n>", `requests in flight (default: ${defaults.concurrency})`, wholeNumber(1))
    .option("--timeout <seconds>", `for one request (default: ${defaults.timeoutMs / 1000})`, decimalNumber)
    .option("--retries <n>", `after a 429, a 5xx or a timeout (default: ${defaults.retries})`, wholeNumber(0))
    .option("--repairs <n>", `how often an unusable reply is sent back (default: ${defaults.repairs})`, wholeNumber(0))
    .option("--tool-rounds <n>", `how often a model may call tools (default: ${defaults.toolRounds})`, wholeNumber(0))
    .addOption(
      new Option("--reply-schema <form>", "the JSON Schema sent (default: flat)").choices(
        modelSettingsSchema.shape.replySchema.unwrap().options,
      ),
    )
    .option("--thinking-tokens <n>", "extra reply tokens for a reasoning model", wholeNumber(0))
    .option("--offline", "replay cached replies, and send nothing");
  // A command's own --seed seeds its model too.
  if (!command.options.some(({ long }) => long === "--seed")) {
    command.option("--seed <n>", "seeds the model's sampling", wholeNumber(0));
  }
  if (dryRun)
    command.addOption(
      new Option("--dry-run", "print the prompts and an estimate, and send nothing").conflicts("offline"),
    );
  return withTracingOption(command.optionsGroup("Options:"));
}

/** The flag sets the variable, which every graph reads, in this process and in those that it starts. */
export function withTracingOption(command: Command): Command {
  const option = new Option("--tracing <to>", "send traces, location history and all (env: WHITHER_TRACING)");
  return command.addOption(option.choices(tracingSchema.options)).on("option:tracing", (to: string) => {
    process.env.WHITHER_TRACING = to;
  });
}

function describeUnsent({ agent, model, messages, inputTokens, cached }: UnsentPrompt): string {
  const lines = messages.map(({ role, content }) => `[${role}]\n${content}`);
  return [
    `── ${agent} to ${model}, about ${counted(inputTokens, "token")}${cached ? " (cached)" : ""}`,
    ...lines,
    "",
  ].join("\n");
}

function checkAgents(names: string[], topologies: Topology[]): void {
  const known = new Set(topologies.flatMap(settledSteps).flatMap(({ name }) => namesOf(name)));
  const stranger = names.find((name) => !known.has(name));
  if (stranger === undefined) return;
  throw new WhitherError(
    "invalid-input",
    `There is no agent "${stranger}".`,
    `Choose one of: ${[...known].join(", ")}.`,
  );
}

/** The flags as `connectModels` and `Whither.open` take them. Set `streamTokens` where a trace is shown. */
export function modelOptionsFrom(flags: ModelFlags, ...topologies: (Topology | undefined)[]): ModelOptions {
  const own = topologies.filter((topology) => topology !== undefined);
  // A variable that is set but empty names nothing.
  const named = AS_NAMED.map((name) => [name, flags[name] === "" ? undefined : flags[name]]);
  const options: ModelOptions = {
    ...(Object.fromEntries(named) as Pick<ModelOptions, AsNamed>),
    agentModels: flags.agentModel,
    inTopology: own.some(namesChatModel) || undefined,
    prices: flags.price,
    budgetTokens: flags.budget,
    timeoutMs: flags.timeout === undefined ? undefined : Math.ceil(flags.timeout * 1000),
    mode: flags.dryRun ? "dry-run" : flags.offline ? "offline" : "online",
    streamTokens: false,
    onUnsent: (prompt) => printResult(flags, { type: "prompt", ...prompt }, describeUnsent),
  };
  if (flags.agentModel) checkAgents(Object.keys(flags.agentModel), [...TOPOLOGIES, ...own]);
  if (options.mode !== "online" && !namesModel(options)) {
    throw new WhitherError("invalid-input", `--${options.mode} needs a model.`, "Name one with --model.");
  }
  return options;
}

export function describeUsage(usage: Usage[]): string {
  const lines = usage.map(({ agent, model, requests, cached, inputTokens, outputTokens, costUsd }) => {
    const tokens = `${formatCount(inputTokens)} tokens in, ${formatCount(outputTokens)} out`;
    return `${agent} on ${model}: ${counted(requests, "request")}, ${formatCount(cached)} cached; ${tokens}${costUsd === null ? "" : `; $${costUsd.toFixed(4)}`}`;
  });
  return lines.join("\n") || "No model was asked.";
}

/** What was spent, on stderr. A dry run's estimate is its result, and goes to stdout. */
export function printUsage(flags: { json?: boolean }, models: ModelClient | undefined): void {
  if (!models) return;
  const usage = models.usage();
  if (models.settings.mode !== "dry-run")
    printNote(flags.json ? JSON.stringify({ type: "usage", usage }) : describeUsage(usage));
  else {
    const caveat =
      "Nothing was sent. Input is estimated, output is at its cap, and local answers stand in for replies that later prompts quote.";
    printResult(flags, { type: "estimate", usage }, () => `${describeUsage(usage)}\n${caveat}`);
  }
}
