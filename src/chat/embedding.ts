import { z } from "zod";
import { Fault } from "./faults.ts";
import { identityOf } from "./identity.ts";
import { type EmbeddingModel, modelName } from "./model.ts";
import type { Outcome, Replies } from "./replies.ts";
import type { Job, Sender } from "./sender.ts";
import type { ModelSettings } from "./settings.ts";

type Asker = Pick<Job<unknown>, "signal" | "priority" | "onSpent"> & { agent: string; users: string[] };

interface Parts {
  settings: ModelSettings;
  sender: Sender;
  replies: Replies;
  apiKey: string | undefined;
}

const IN_PROCESS = /^hf:/;
const vectorSchema = z.array(z.number()).catch([]);

function unitVector(given: Iterable<number> = []): number[] {
  const vector = vectorSchema.parse([...given]);
  const length = Math.hypot(...vector);
  if (length === 0) throw new Fault("the model gave no usable vector", { billed: true });
  return vector.map((value) => value / length);
}

function outcomeOf(reply: number[] | Fault, tokens: number): Outcome<number[]> {
  return { ...(reply instanceof Fault ? { fault: reply.message } : { raw: reply }), tokens, repairs: 0 };
}

/** Gets vectors of length 1 from a server, an object or a model in this process, through the cache. */
export class Embedder {
  readonly name: string;
  readonly #model: EmbeddingModel;
  readonly #parts: Parts;

  constructor(model: EmbeddingModel, parts: Parts) {
    this.name = modelName(model);
    this.#model = model;
    this.#parts = parts;
  }

  async embed(text: string, asker: Asker): Promise<Outcome<number[]>> {
    const { settings, replies } = this.#parts;
    const model = this.#model;
    const inProcess = typeof model === "string" && IN_PROCESS.test(model);
    const baseUrl =
      typeof model === "string" && !inProcess ? (settings.embeddingBaseUrl ?? settings.baseUrl) : undefined;
    const request = {
      baseUrl: typeof model === "string" ? baseUrl : identityOf(model),
      model: this.name,
      messages: [{ role: "user" as const, content: text }],
      maxReplyTokens: 0,
    };
    const compute = () => (inProcess ? this.#compute(text, asker) : this.#send(text, baseUrl, asker));
    return (await replies.get(request, { ...asker, inProcess }, compute)).outcome;
  }

  async #compute(text: string, { onSpent }: Asker): Promise<Outcome<number[]>> {
    const { sentenceModel } = await import("./sentence-model.ts");
    const mayDownload = this.#parts.settings.mode === "online";
    const embed = await sentenceModel(this.name.replace(IN_PROCESS, ""), { mayDownload });
    onSpent({ inputTokens: 0, outputTokens: 0 });
    return outcomeOf(await embed(text).then(unitVector).catch(Fault.caught), 0);
  }

  async #send(text: string, baseUrl: string | undefined, asker: Asker): Promise<Outcome<number[]>> {
    const { sender, apiKey } = this.#parts;
    const model = this.#model;
    const target = { model: this.name, baseUrl, apiKey };
    const server = typeof model === "string" ? await import("./openai-server.ts") : undefined;
    let tokens = 0;
    const reply = await sender
      .send({
        ...asker,
        target,
        texts: [text],
        maxReplyTokens: 0,
        async send(signal) {
          const { vector, inputTokens } =
            typeof model === "string"
              ? await server!.serverEmbedding(target, text, signal)
              : { vector: await model.embedQuery(text), inputTokens: undefined };
          return { raw: unitVector(vector), inputTokens };
        },
        onSpent(spent) {
          tokens += spent.inputTokens;
          asker.onSpent(spent);
        },
      })
      .then(({ raw }) => raw, Fault.caught);
    return outcomeOf(reply, tokens);
  }
}
