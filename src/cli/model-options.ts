import { type Command, InvalidArgumentError, Option } from "commander";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import type { Topology } from "../../graphs/topology.ts";
import type { ModelClient, UnsentPrompt } from "../chat/client.ts";
import { type ModelOptions, namesModel } from "../chat/connect.ts";
import { modelSettingsSchema } from "../chat/settings.ts";
import type { Usage } from "../chat/usage.ts";
import { type Engine, engineSchema } from "../domain/decisions.ts";
import { WhitherError } from "../domain/errors.ts";
import { counted, formatCount } from "../domain/wording.ts";
import { decimalNumber, wholeNumber } from "./options.ts";
import { printNote, printResult } from "./output.ts";

type AsNamed =
  | "model"
  | "baseUrl"
  | "embeddingModel"
  | "embeddingBaseUrl"
  | "concurrency"
  | "retries"
  | "repairs"
  | "replySchema"
  | "thinkingTokens";

export interface ModelFlags extends Pick<ModelOptions, AsNamed> {
  engine?: Engine;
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
      new Option("--embedding-model <name>", "embeds profiles and lessons (default: keyless vectors)").env(
        "WHITHER_EMBEDDING_MODEL",
      ),
    )
    .option("--embedding-base-url <url>", "the embedding model's server, if it is another")
    .option("--budget <tokens>", "stop before spending more; run again to go on", wholeNumber(0))
    .option("--price <model=in,out>", "US dollars per million tokens, to report cost; repeatable", price)
    .option("--concurrency <n>", `requests in flight (default: ${defaults.concurrency})`, wholeNumber(1))
    .option("--timeout <seconds>", `for one request (default: ${defaults.timeoutMs / 1000})`, decimalNumber)
    .option("--retries <n>", `after a 429, a 5xx or a timeout (default: ${defaults.retries})`, wholeNumber(0))
    .option("--repairs <n>", `how often an unusable reply is sent back (default: ${defaults.repairs})`, wholeNumber(0))
    .addOption(
      new Option("--reply-schema <form>", "the JSON Schema sent (default: flat)").choices(
        modelSettingsSchema.shape.replySchema.unwrap().options,
      ),
    )
    .option("--thinking-tokens <n>", "extra reply tokens for a reasoning model", wholeNumber(0))
    .option("--offline", "replay cached replies, and send nothing");
  if (dryRun)
    command.addOption(
      new Option("--dry-run", "print the prompts and an estimate, and send nothing").conflicts("offline"),
    );
  return command.optionsGroup("Options:");
}

function describeUnsent({ agent, model, messages, inputTokens }: UnsentPrompt): string {
  const lines = messages.map(({ role, content }) => `[${role}]\n${content}`);
  return [`── ${agent} to ${model}, about ${counted(inputTokens, "token")}`, ...lines, ""].join("\n");
}

/** The flags as `connectModels` and `Whither.open` take them. Set `streamTokens` where a trace is shown. */
export function modelOptionsFrom(flags: ModelFlags, topology?: Topology): ModelOptions {
  const {
    model,
    baseUrl,
    engine,
    embeddingModel,
    embeddingBaseUrl,
    concurrency,
    retries,
    repairs,
    replySchema,
    thinkingTokens,
  } = flags;
  const options: ModelOptions = {
    ...{ model: model || undefined, baseUrl: baseUrl || undefined, embeddingModel: embeddingModel || undefined },
    ...{ engine, embeddingBaseUrl, concurrency, retries, repairs, replySchema, thinkingTokens },
    agentModels: { ...topology?.models, ...flags.agentModel },
    prices: flags.price,
    budgetTokens: flags.budget,
    timeoutMs: flags.timeout === undefined ? undefined : Math.ceil(flags.timeout * 1000),
    mode: flags.dryRun ? "dry-run" : flags.offline ? "offline" : "online",
    streamTokens: false,
    onUnsent: (prompt) => printResult(flags, { type: "prompt", ...prompt }, describeUnsent),
  };
  const agents = new Set([...TOPOLOGIES, ...(topology ? [topology] : [])].flatMap(({ steps }) => steps));
  const stranger = Object.keys(options.agentModels!).find((agent) => !agents.has(agent));
  if (stranger)
    throw new WhitherError(
      "invalid-input",
      `There is no agent "${stranger}".`,
      `Choose one of: ${[...agents].join(", ")}.`,
    );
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
