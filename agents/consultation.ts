import type { ModelClient } from "../src/chat/client.ts";
import type { Step } from "../src/domain/decisions.ts";
import type { Prompt } from "../src/domain/prompt.ts";
import type { Emit } from "../src/domain/trace.ts";
import type { AgentOptions } from "./options.ts";

/** A model gave no usable answer. The executor records why, and the agent decides locally. */
export class NoAnswer extends Error {}

export interface AskOptions {
  /** Whose data the prompt holds besides the asking user's, so that forgetting any of them drops its cached reply. */
  others?: string[];
  /** For a prompt about one other person alone. It is shared between users, and stays out of this one's trace. */
  about?: string;
}

interface Asker {
  agent: string;
  user: string;
  /** The question, while it is being answered. */
  run?: object;
  emit?: Emit;
  signal?: AbortSignal | undefined;
}

/** One agent's line to the models for one turn. It notes what happened, for the step's record. */
export class Consultation {
  /** The agent's chat model, if one is named. */
  readonly model: string | undefined;
  readonly embeddingModel: string | undefined;
  /** What the step will say beyond its agent, engine and fallback. `model` is there once it has answered. */
  readonly record: Omit<Step, "agent" | "engine" | "fallback"> = {};
  readonly #client: ModelClient;
  readonly #turn: Asker;

  constructor(client: ModelClient, { models }: AgentOptions, turn: Asker) {
    this.model = client.modelFor(turn.agent, models);
    this.embeddingModel = client.settings.embeddingModel;
    this.#client = client;
    this.#turn = turn;
  }

  /** The reply's meaning. It throws NoAnswer once retries and repairs are used up. */
  async ask<T>(prompt: Prompt<T>, { others = [], about }: AskOptions = {}): Promise<T> {
    const { agent, user, run, emit, signal } = this.#turn;
    const streams = this.#client.settings.streamTokens && about === undefined;
    const answer = await this.#client.ask(prompt, {
      agent,
      model: this.model,
      run,
      signal,
      users: [about ?? user, ...others],
      onToken: streams && emit ? (text) => emit({ type: "token", agent, text }) : undefined,
    });
    if (about === undefined) this.record.tokens = (this.record.tokens ?? 0) + answer.tokens;
    if ("fault" in answer) throw new NoAnswer(answer.fault);
    if (about !== undefined) return answer.value;
    this.record.model = answer.model;
    if (answer.repairs > 0) this.record.repairs = (this.record.repairs ?? 0) + answer.repairs;
    if (answer.mended) this.mended(answer.mended);
    return answer.value;
  }

  /** Vectors of length 1 for all the texts, or undefined when keyless vectors must do. */
  async embed(texts: { text: string; about?: string }[]): Promise<number[][] | undefined> {
    if (!this.embeddingModel) return undefined;
    const { agent, user, run, signal } = this.#turn;
    const answers = await Promise.all(
      texts.map(({ text, about }) => this.#client.embed(text, { agent, run, signal, users: [about ?? user] })),
    );
    const vectors = answers.flatMap((answer) => ("value" in answer ? [answer.value] : []));
    const sizes = new Set(vectors.map(({ length }) => length));
    const fault = answers.find((answer) => "fault" in answer)?.fault ?? (sizes.size > 1 && "their lengths differ");
    if (!fault) return vectors;
    this.mended(`keyless vectors stood in for embeddings: ${fault}`);
    return undefined;
  }

  /** Notes something that was put right at home, short of a fallback. */
  mended(what: string): void {
    this.record.mended = [...new Set([...(this.record.mended ?? []), what])];
  }
}
