import { z } from "zod";
import { Fault } from "./faults.ts";
import type { EmbeddingModel } from "./model.ts";
import type { Outcome } from "./replies.ts";
import type { Job, Sender } from "./sender.ts";

const vectorSchema = z.array(z.number()).catch([]);

function unitVector(given: Iterable<number> = []): number[] {
  const vector = vectorSchema.parse([...given]);
  const length = Math.hypot(...vector);
  if (length === 0) throw new Fault("the model gave no usable vector", { billed: true });
  return vector.map((value) => value / length);
}

/** Asks an embedding model for one vector, and scales it to length 1. */
export async function embedText(
  model: EmbeddingModel,
  text: string,
  job: Pick<Job<unknown>, "target" | "signal" | "priority" | "onSpent">,
  sender: Sender,
): Promise<Outcome<number[]>> {
  const server = typeof model === "string" ? await import("./openai-server.ts") : undefined;
  let tokens = 0;
  const reply = await sender
    .send({
      ...job,
      texts: [text],
      maxReplyTokens: 0,
      async send(signal) {
        const { vector, inputTokens } =
          typeof model === "string"
            ? await server!.serverEmbedding(job.target, text, signal)
            : { vector: await model.embedQuery(text), inputTokens: undefined };
        return { raw: unitVector(vector), inputTokens };
      },
      onSpent(spent) {
        tokens += spent.inputTokens;
        job.onSpent(spent);
      },
    })
    .catch(Fault.caught);
  return { ...(reply instanceof Fault ? { fault: reply.message } : { raw: reply.raw }), tokens, repairs: 0 };
}
