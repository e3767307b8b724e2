import { messageOf, WhitherError } from "../domain/errors.ts";

/** A request that failed in a way that the next one need not. It ends in a fallback, never in a crash. */
export class Fault extends Error {
  /** Whether the same request is worth sending again. */
  readonly transient: boolean;
  /** What the server's Retry-After asked for. */
  readonly waitMs: number;
  /** The server may have done the work, and billed it, without our hearing. */
  readonly billed: boolean;

  constructor(reason: string, { transient = true, waitMs = 0, billed = false } = {}) {
    super(reason);
    this.transient = transient;
    this.waitMs = waitMs;
    this.billed = billed;
  }

  /** For a promise's `catch`: gives a Fault as a value, and lets any other error pass. */
  static caught(error: unknown): Fault {
    if (error instanceof Fault) return error;
    throw error;
  }
}

const LONGEST_WAIT_MS = 60_000;
const UNKNOWN_MODEL =
  /model_not_found|(invalid|unknown|no such|not a valid) model|model\b.{0,80}(not found|does not exist)/i;
/** OpenRouter answers 403 for one prompt that moderation or a guardrail stopped. The next prompt may pass. */
const MODERATED = /moderation|flagged|guardrail|request blocked|refusal|content.(policy|filter)/i;
/** Gemini answers 400 for a bad key, and Anthropic for an empty account. */
const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)|valid API key/i;
const NO_CREDIT = /credit balance is too low|reached your specified.*usage limits/i;

/** Some servers quote the key back. Short stand-ins such as "none" are no secret, and occur in ordinary text. */
export function withoutKey(text: string, apiKey: string | undefined): string {
  return apiKey && apiKey.length >= 8 ? text.replaceAll(apiKey, "[key]") : text;
}

function retryAfterMs(headers: unknown): number {
  const header = (headers instanceof Headers && headers.get("retry-after")) || "0";
  const waitMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Math.max(0, waitMs || 0);
}

/** What the clients of model servers add to an error. LangChain wraps some, and keeps the original as the cause. */
interface ClientError {
  status?: number;
  code?: unknown;
  headers?: unknown;
  cause?: ClientError;
}

/** Whom a request goes to. A model object has no server that we know of. */
export interface Target {
  model: string;
  baseUrl: string | undefined;
  apiKey: string | undefined;
}

/**
 * Sorts what a model threw into faults and refusals, which no retry can mend. The original is dropped, because it
 * holds the request's headers.
 */
export function classify(error: unknown, { model, baseUrl, apiKey }: Target): Fault | WhitherError {
  if (error instanceof Fault || error instanceof WhitherError) return error;
  const thrown: ClientError = error ?? {};
  const { code, headers, ...original } = thrown.cause?.status ? thrown.cause : thrown;
  // An error in the middle of a stream has its status as its code.
  const status = original.status ?? (typeof code === "number" && code >= 400 ? code : undefined);
  const said = withoutKey(messageOf(error).split("\n\nTroubleshooting URL")[0]!, apiKey)
    .replace(/\s+/g, " ")
    .slice(0, 400);
  const server = baseUrl ?? `the server of ${model}`;
  const refusal = (cause: string, remedy: string) =>
    new WhitherError("model-refused", `${server} ${cause} (${said}).`, baseUrl ? remedy : "Check the model object.");

  if (status === 401 || (status === 403 && !MODERATED.test(said)) || (status === 400 && BAD_KEY.test(said))) {
    return refusal("refused the key", `Set OPENAI_API_KEY to a key that may use "${model}" there.`);
  }
  if (status === 402 || code === "insufficient_quota" || (status === 400 && NO_CREDIT.test(said))) {
    return refusal("says that the account has no credit", "Add credit, or name another server with --base-url.");
  }
  if (status === 404 || (status === 400 && UNKNOWN_MODEL.test(`${code} ${said}`))) {
    return refusal(`has no model "${model}"`, "Check the model's name, and that --base-url ends as in …/v1.");
  }
  if (status === undefined) {
    const unreached = said === "Connection error.";
    return new Fault(unreached ? `could not reach ${server}` : `the reply broke off: ${said}`, { billed: !unreached });
  }
  const waitMs = retryAfterMs(headers);
  const transient = (status >= 500 || [408, 409, 429].includes(status)) && waitMs <= LONGEST_WAIT_MS;
  return new Fault(`the server answered ${said}`, { transient, waitMs });
}
