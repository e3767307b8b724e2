import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { PromptDefinition, PromptOverride } from "../prompts/define.ts";
import type { Asking, ModelClient } from "../src/chat/client.ts";
import { type ChatModel, modelName, type Sampling } from "../src/chat/model.ts";
import { getOrCreate } from "../src/collections/tally.ts";
import type { Step, StepName } from "../src/domain/decisions.ts";
import type { Emit } from "../src/domain/trace.ts";

/** A model gave no usable answer. The executor records why, and the agent decides locally. */
export class NoAnswer extends Error {}

export interface AskOptions {
  /** Whose data the prompt holds besides the asking user's, so that forgetting any of them drops its cached reply. */
  others?: string[];
  /** For a prompt about one other person alone. It is shared between users, and stays out of this one's trace. */
  about?: string;
  /** What the model may call before it answers, in a loop that `toolRounds` bounds. */
  tools?: StructuredToolInterface[] | undefined;
}

/** Whose data a run's prompts and tools have read. It is kept apart from the state, where other people are anonymous. */
export interface Mentions {
  users: Set<string>;
  places: Set<string>;
}

interface Caller {
  prompts?: Record<string, PromptOverride | undefined>;
  sampling?: Sampling;
  name: StepName;
  user: string;
  model?: ChatModel | undefined;
  /** The question, while it is being answered. */
  run?: object | undefined;
  emit?: Emit | undefined;
  config?: RunnableConfig | undefined;
  mentions?: Mentions | undefined;
}

const termVectors = new WeakMap<ModelClient, Map<string, number[]>>();

/** One agent's access to the models for one turn. It notes what happened, for the step's record. */
export class AgentChat {
  /** The name of the step's chat model, if it has one. */
  readonly model: string | undefined;
  readonly embeddingModel: string | undefined;
  /** What the step will say beyond its name, engine and fallback. `model` is there once it has answered. */
  readonly record: Omit<Step, keyof StepName | "engine" | "fallback"> = {};
  readonly mentions: Mentions | undefined;
  readonly #client: ModelClient;
  readonly #caller: Caller;

  constructor(client: ModelClient, caller: Caller) {
    this.model = caller.model && modelName(caller.model);
    this.embeddingModel = client.settings.embeddingModel;
    this.mentions = caller.mentions;
    this.#client = client;
    this.#caller = caller;
  }

  /** Writes the prompt in the topology's wording, and gives the reply's meaning. It throws NoAnswer if there is none. */
  async ask<Evidence, T>(
    prompt: Pick<PromptDefinition<Evidence, T>, "name" | "write">,
    evidence: Evidence,
    options: AskOptions = {},
  ): Promise<T> {
    const { others = [], about, tools } = options;
    const { name, user, model, emit, config, prompts, sampling } = this.#caller;
    const own: Partial<Asking> = {
      config,
      tools,
      sample: name.sample,
      onEvent: (event) => emit?.({ ...event, ...name }),
    };
    const answer = await this.#client.ask(prompt.write(evidence, prompts?.[prompt.name]), {
      ...this.#asking([about ?? user, ...others]),
      ...sampling,
      ...(about === undefined && own),
      model,
    });
    if (about === undefined) {
      for (const other of others) this.mentions?.users.add(other);
      this.record.tokens = (this.record.tokens ?? 0) + answer.tokens;
      this.record.spent = [
        ...(this.record.spent ?? []),
        { model: answer.model, inputTokens: answer.inputTokens, outputTokens: answer.outputTokens },
      ];
    }
    if ("fault" in answer) throw new NoAnswer(answer.fault);
    if (about !== undefined) return answer.value;
    this.record.model = answer.model;
    if (answer.repairs > 0) this.record.repairs = (this.record.repairs ?? 0) + answer.repairs;
    if (answer.mended) this.mended(answer.mended);
    return answer.value;
  }

  /** Vectors of length 1 for all the texts, or undefined when keyless vectors must do. */
  async embed(texts: { text: string; about?: string | null }[]): Promise<number[][] | undefined> {
    if (!this.embeddingModel) return undefined;
    const answers = await Promise.all(
      texts.map(({ text, about = this.#caller.user }) =>
        this.#client.embed(text, this.#asking(about === null ? [] : [about])),
      ),
    );
    const vectors = answers.flatMap((answer) => ("value" in answer ? [answer.value] : []));
    const sizes = new Set(vectors.map(({ length }) => length));
    const fault = answers.find((answer) => "fault" in answer)?.fault ?? (sizes.size > 1 && "their lengths differ");
    if (!fault) return vectors;
    this.mended(`keyless vectors stood in for embeddings: ${fault}`);
    return undefined;
  }

  /** The same for terms that are nobody's data and come up in every query. Each is the mean of its texts' vectors. */
  async embedTerms(terms: string[], textsFor: (term: string) => string[]): Promise<number[][] | undefined> {
    const known = getOrCreate(termVectors, this.#client, () => new Map());
    const learn = async (term: string) => {
      const vectors = await this.embed(textsFor(term).map((text) => ({ text, about: null })));
      if (!vectors) return;
      const sum = vectors.reduce((total, vector) => total.map((value, at) => value + vector[at]!));
      const length = Math.hypot(...sum);
      known.set(
        term,
        sum.map((value) => value / length),
      );
    };
    // One at a time at first, so that a model that is failing is not asked hundreds of times.
    const [first, ...rest] = terms.filter((term) => !known.has(term));
    if (first !== undefined) await learn(first);
    if (first !== undefined && known.has(first)) await Promise.all(rest.map(learn));
    return terms.every((term) => known.has(term)) ? terms.map((term) => known.get(term)!) : undefined;
  }

  /** Notes something that was put right at home, short of a fallback. */
  mended(what: string): void {
    this.record.mended = [...new Set([...(this.record.mended ?? []), what])];
  }

  #asking(users: string[]): Asking {
    const { name, run, config } = this.#caller;
    return { agent: name.agent, run, signal: config?.signal, users };
  }
}
