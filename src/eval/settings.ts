import { z } from "zod";
import type { ModelChoices } from "../chat/client.ts";
import { modelName } from "../chat/model.ts";
import { modelSettingsSchema } from "../chat/settings.ts";
import { DEFAULT_SEED } from "../collections/random.ts";
import { isRecord } from "../collections/records.ts";
import { parseInput } from "../domain/errors.ts";
import { importOptionsSchema } from "../import/options.ts";
import type { TopologySource } from "../workspace/load-topology.ts";

export const PROTOCOLS = ["every-visit", "trip-end", "user-end", "intent-poi", "unseen-users"] as const;

const paths = z.array(z.string().min(1)).min(1);

export const settingsFields = z.strictObject({
  files: paths,
  reading: importOptionsSchema.prefault({}),
  protocol: z.enum(PROTOCOLS).default("every-visit"),
  split: z.enum(["val", "test"]).default("test"),
  limit: z.int().min(1).optional().describe("Score only the first so many cases."),
  topology: z
    .custom<TopologySource>((choice) => isRecord(choice) || ["string", "function"].includes(typeof choice))
    .default("full")
    .describe("A name, a file, what a file would hold, or a function that wires a graph."),
  time: z.enum(["given", "hidden"]).default("given").describe("Whether the agents are told the target's time."),
  history: z.enum(["rolling", "frozen"]).optional().describe("Frozen under intent-poi, else rolling."),
  memory: z.enum(["online", "frozen", "off"]).optional().describe("Online, where later cases could recall it."),
  lessonLag: z.int().min(1).optional().describe("A case's lessons serve from this many cases later."),
  fit: z.boolean().default(true).describe("False scores the shipped weights."),
  fromScratch: z.boolean().default(false).describe("Fit from random weights, not from the shipped ones."),
  trainOn: paths.optional().describe("Fit on the training part of these files instead."),
  fitted: z.string().optional().describe("A workspace whose fitted models are scored in place of training."),
  models: modelSettingsSchema.prefault({}).describe("Nothing is sent unless this or the topology names a model."),
  transcripts: z.boolean().optional().describe("Whether the log keeps each case's transcript."),
  seed: z.int().min(0).default(DEFAULT_SEED),
});

const settingsSchema = settingsFields
  .transform((given) => {
    const unseen = given.protocol === "unseen-users";
    const history = given.history ?? (given.protocol === "intent-poi" ? "frozen" : "rolling");
    const memory = given.memory ?? (unseen || history === "frozen" ? "frozen" : "online");
    // The shipped weights have seen the public cities and their users.
    const fromScratch = given.fromScratch || unseen || given.trainOn !== undefined;
    return {
      ...given,
      history,
      memory,
      lessonLag: given.lessonLag ?? 1,
      fromScratch,
    };
  })
  .superRefine(({ protocol, history, memory, fit, fromScratch, fitted }, context) => {
    const conflicts: [applies: boolean, message: string][] = [
      [memory === "online" && history === "frozen", "frozen history hides later lessons, so memory cannot be online"],
      [memory === "online" && protocol === "unseen-users", "unseen users stay out of memory, so it cannot be online"],
      [
        !fit && fromScratch,
        "--no-fit scores the shipped weights, so it cannot go with unseen-users, --train-on or --from-scratch",
      ],
      [fitted !== undefined && fromScratch, "--fitted cannot go with unseen-users, --train-on or --from-scratch"],
    ];
    for (const [applies, message] of conflicts) if (applies) context.addIssue(message);
  });

/** All that decides an evaluation's result. */
export type SettingsInput = Omit<z.input<typeof settingsSchema>, "models"> & { models?: ModelChoices };
export type Settings = z.output<typeof settingsSchema>;

/** Fills in the defaults. A model that is given as an object goes by its name. */
export function settle(input: SettingsInput): Settings {
  const { model, embeddingModel, agentModels = {} } = input.models ?? {};
  const names = {
    model: model && modelName(model),
    embeddingModel: embeddingModel && modelName(embeddingModel),
    agentModels: Object.fromEntries(Object.entries(agentModels).map(([agent, own]) => [agent, modelName(own)])),
  };
  return parseInput(settingsSchema, { ...input, models: { ...input.models, ...names } }, "The evaluation");
}

/** The model settings that shape answers. The rest say how to reach a server, and may change when a run resumes. */
export function answeringModels({ models }: Pick<Settings, "models">) {
  const { model, agentModels, embeddingModel, engine, repairs, replySchema, thinkingTokens } = models;
  const { temperature, seed, reasoningEffort, toolRounds } = models;
  const asking = { engine, repairs, replySchema, thinkingTokens, temperature, seed, reasoningEffort, toolRounds };
  return { model, agentModels, embeddingModel, ...asking };
}
