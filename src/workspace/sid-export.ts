import { z } from "zod";
import { sidPrompt } from "../../prompts/sid-prompt.ts";
import { seededRandom, shuffled } from "../collections/random.ts";
import { parseInput } from "../domain/errors.ts";
import type { Stop } from "../domain/view.ts";
import type { OutputKind } from "../output/target.ts";
import { examplesOf, questionOf } from "../sid/examples.ts";
import { sidUseSchema } from "../sid/options.ts";
import { formatId } from "../sid/semantic-id.ts";
import { openSid } from "./sid.ts";
import type { Whither } from "./whither.ts";

const sidExportSchema = z.strictObject({
  history: sidUseSchema.shape.history,
  crops: z.int().min(1).default(1).describe("How often each history is cropped, a visit further back each time."),
});
export type SidExportOptions = z.input<typeof sidExportSchema>;

/** One example, in Alpaca's fields. */
export interface TuningExample {
  instruction: string;
  input: string;
  output: string;
}

/**
 * GNPR-SID's fine-tuning set, shuffled. It stops where the ids' training did, so later visits stay unseen.
 *
 * @example
 * const { examples } = await tuningSetOf(whither, { history: 20 });
 * await writeFile("tuning.jsonl", tuningText(examples, "openai"));
 */
export async function tuningSetOf(
  whither: Whither,
  options: SidExportOptions = {},
): Promise<{ size: number; examples: Iterable<TuningExample> }> {
  const { history, crops } = parseInput(sidExportSchema, options, "An export option");
  const { model, view: all } = await openSid(whither);
  const view = all.before(model.reachMs + 1);
  const { seed, crop, blanks, time } = model.stored.options;
  const random = seededRandom(seed);
  const ids = model.table.asOf(view);
  const idOf = (stop: Stop) => formatId(ids.of(stop));
  const shape = { crop, blanks, window: history, shifts: Math.min(crops, history + 1) };
  const segments = shuffled(examplesOf(view, shape, random), random);
  function* examples() {
    for (const segment of segments) {
      const { question, answer } = questionOf(segment);
      yield { ...sidPrompt({ ...question, idOf, time }), output: idOf(answer) };
    }
  }
  return { size: segments.length, examples: examples() };
}

export const TUNING_SET: OutputKind = {
  name: "a fine-tuning set",
  opening: /^(\{"messages":\[\{"role":"system","content"|\[\n\{"instruction"):"Each line is a visit, and places/,
};

/** The text of an OpenAI chat JSONL file or of an Alpaca JSON file, piece by piece. */
export function* tuningText(examples: Iterable<TuningExample>, format: "openai" | "alpaca"): Generator<string> {
  if (format === "openai") {
    for (const { instruction, input, output } of examples) {
      const messages = [
        { role: "system", content: instruction },
        { role: "user", content: input },
        { role: "assistant", content: output },
      ];
      yield `${JSON.stringify({ messages })}\n`;
    }
    return;
  }
  let separator = "";
  yield "[";
  for (const example of examples) {
    yield `${separator}\n${JSON.stringify(example)}`;
    separator = ",";
  }
  yield "\n]\n";
}
