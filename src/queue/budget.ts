import { setTimeout as sleep } from "node:timers/promises";
import type { Budget } from "../chat/budget.ts";
import { isOutage, type QueueDatabase, RUNS } from "./database.ts";

const TAKE = `
  update ${RUNS} set tokens_left = tokens_left - $2, holds = holds + 1, spent_at = now()
  where id = $1 and tokens_left >= $2 returning id`;
const GIVE_BACK = `update ${RUNS} set tokens_left = tokens_left + $2, holds = holds - 1, spent_at = now() where id = $1`;
/** A killed worker never settles its holds, so they are not waited on for ever. */
const MAY_YET = `
  select id from ${RUNS} where id = $1 and (tokens_left >= $2 or holds > 0 and spent_at > now() - interval '30 seconds')`;
const WAIT_MS = 100;

/** One allowance for every process of a run. Whatever fails, it errs towards spending less. */
export function sharedBudget({ query, patiently }: QueueDatabase, run: string): Budget {
  return {
    async take(tokens) {
      const holds = async (text: string) => (await patiently(() => query(text, [run, tokens]))).length > 0;
      while (!(await holds(TAKE))) {
        // Holds are generous, so another worker's request may yet give back enough.
        if (!(await holds(MAY_YET))) return false;
        await sleep(WAIT_MS);
      }
      return true;
    },
    async giveBack(tokens) {
      // A statement cut off by an outage may have been committed, and repeating it would make tokens from nothing.
      await patiently(() => query("select 1"));
      await query(GIVE_BACK, [run, tokens]).catch((error) => {
        if (!isOutage(error)) throw error;
      });
    },
  };
}
