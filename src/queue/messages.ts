import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import { gunzip, gzip } from "node:zlib";
import type { ModelSettings } from "../chat/settings.ts";
import type { Usage } from "../chat/usage.ts";
import { type ErrorCode, WhitherError } from "../domain/errors.ts";
import type { QueryInput } from "../domain/query.ts";
import type { Training } from "../eval/fitting.ts";
import type { PreparedRun } from "../eval/prepared-run.ts";
import type { Assignment } from "../eval/scoring.ts";
import type { SentTopology } from "./sent-topology.ts";

export interface SentRun {
  topology: SentTopology;
  run: Omit<PreparedRun, "topology" | "read">;
  training: Training;
}

/** A numbered list of things to do, with all that it takes to do any of them: a worker reads no file. */
export type Work =
  | { type: "evaluation"; runs: SentRun[]; assignments: Assignment[]; share: boolean | undefined }
  | { type: "batch"; topology: SentTopology; queries: QueryInput[] };

export type Task = Work & {
  /** They hold no key. */
  models: ModelSettings | undefined;
  hasBudget: boolean;
};

/** A range of a task's items. Doing it twice gives the same result and changes nothing but the reply cache. */
export interface Job {
  run: string;
  task: string;
  from: number;
  to: number;
  /** How many of the first cases' lessons it starts from. */
  known: number;
  asksModel: boolean;
}

/** A job's result. A `refusal` would meet any worker alike, so it ends the run after the items before it. */
export interface Outcome<Item = unknown> {
  items: Item[];
  usage: Usage[];
  refusal?: { code: ErrorCode; message: string };
}

/** It comes back from the database as hexadecimal text, and a string holds 512 MB. */
const MAX_PACKED_BYTES = 250_000_000;

/** Unlike JSON, this keeps NaN, infinities, and rows that several lists share. */
export async function pack(value: unknown): Promise<Buffer> {
  const packed = await promisify(gzip)(serialize(value), { level: 1 });
  if (packed.length <= MAX_PACKED_BYTES) return packed;
  const cause = `This work takes more than ${MAX_PACKED_BYTES / 1e6} MB when packed, which is the queue's limit.`;
  throw new WhitherError("limit-exceeded", cause, "Split the files, or leave out --queue.");
}

export async function unpack<T>(packed: Buffer): Promise<T> {
  return deserialize(await promisify(gunzip)(packed));
}
