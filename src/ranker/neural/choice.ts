import { getOrCreate } from "../../collections/tally.ts";
import { type Params, tensor } from "./tensors.ts";

/** The prior of an option that cannot be chosen. */
export const RULED_OUT = -1e4;

/** Past visits for the network to weigh one by one. */
export interface Attended {
  /** A row of features for each visit. */
  visits: Float32Array;
  /** The candidate row that each visit speaks for. Padding names a row past the last. */
  owners: Float32Array;
}

/** One question for a network: a row of features for each candidate, and one or more options for each row. */
export interface Choice {
  rowCount: number;
  rows: Float32Array;
  context: Float32Array;
  /** Added to each option's score. Rows that only pad the question are all zeros, and are ruled out here. */
  priors: Float32Array;
  attended?: Attended;
}

export interface Example extends Choice {
  /** The index of the option that came true, or null for a question that is to teach nothing. */
  answer: number | null;
}

type Part = { values: Float32Array<ArrayBuffer>; shape: number[] };

/**
 * Gathers questions of one shape into a network's inputs. Its buffers are used again and again: fresh ones of this
 * size would have the garbage collector walk the whole history every few batches.
 */
export class ChoiceBatch {
  readonly #size: number;
  readonly #buffers = new Map<string, Part>();
  readonly #parts = new Map<string, Part>();
  #count = 0;

  constructor(size: number) {
    this.#size = size;
  }

  add(choice: Choice | Example): this {
    const { rowCount, rows, context, priors, attended } = choice;
    const size = this.#size;
    this.#slot("rows", [size * rowCount, rows.length / rowCount]).set(rows);
    this.#slot("context", [size, context.length]).set(context);
    this.#slot("priors", [size, priors.length]).set(priors);
    if ("answer" in choice) {
      const answers = this.#slot("answers", [size, priors.length]).fill(0);
      if (choice.answer !== null) answers[choice.answer] = 1;
    }
    if (attended) {
      const { visits, owners } = attended;
      this.#slot("visits", [size * owners.length, visits.length / owners.length]).set(visits);
      // Sums by place are a product with a matrix of ones and zeros, since jax-js cannot differentiate a scatter.
      const membership = this.#slot("membership", [size, rowCount, owners.length]).fill(0);
      owners.forEach((row, visit) => {
        if (row < rowCount) membership[row * owners.length + visit] = 1;
      });
    }
    this.#count++;
    return this;
  }

  /** Copies a full batch out as tensors, and starts the next. */
  take(): Params {
    const inputs = Object.fromEntries(
      [...this.#parts].map(([name, { values, shape }]) => [name, tensor(values, shape)]),
    );
    this.#parts.clear();
    this.#count = 0;
    return inputs;
  }

  #slot(name: string, shape: number[]): Float32Array {
    const create = () => ({ shape, values: new Float32Array(shape.reduce((product, side) => product * side)) });
    const { values } = getOrCreate(this.#parts, name, () => getOrCreate(this.#buffers, `${name} ${shape}`, create));
    const length = values.length / this.#size;
    return values.subarray(this.#count * length, (this.#count + 1) * length);
  }
}
