import { WhitherError } from "../domain/errors.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";

/** An allowance of tokens. It is asynchronous so that several processes can share one through a database. */
export interface Budget {
  /** Takes all of `tokens` or none of them, atomically. */
  take(tokens: number): Promise<boolean>;
  /** Returns what a request did not use. Negative when a server billed more than it was allowed to write. */
  giveBack(tokens: number): Promise<void>;
}

/** A budget for this process alone. */
export function tokenBudget(limit: number): Budget {
  let left = limit;
  return {
    async take(tokens) {
      if (tokens > left) return false;
      left -= tokens;
      return true;
    },
    async giveBack(tokens) {
      left += tokens;
    },
  };
}

/** Takes the most that a request could cost before it is sent, so the budget holds however many are in flight. */
export class Purse {
  readonly #budget: Budget;
  readonly #open = new Set<Promise<void>>();
  readonly #takers = new KeyedMutex<Budget>();

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  /** Resolves to the function that settles the hold, which must be called once. */
  hold(tokens: number): Promise<(usedTokens: number) => Promise<void>> {
    return this.#takers.run(this.#budget, () => this.#take(tokens));
  }

  async #take(tokens: number) {
    for (;;) {
      const open = [...this.#open];
      if (await this.#budget.take(tokens)) break;
      if (open.length === 0) {
        throw new WhitherError(
          "budget-spent",
          `The token budget cannot cover the next request, which could take up to ${tokens} tokens.`,
          "Run the same command again, with a larger --budget if need be: the replies so far are cached and cost nothing.",
        );
      }
      // Holds are generous, so a request in flight may yet give back enough.
      await Promise.race(open);
    }
    let close = () => {};
    const settled = new Promise<void>((resolve) => {
      close = resolve;
    });
    this.#open.add(settled);
    return async (usedTokens: number) => {
      await this.#budget.giveBack(tokens - usedTokens).finally(() => {
        this.#open.delete(settled);
        close();
      });
    };
  }
}
