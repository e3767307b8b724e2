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
}

const LONGEST_WAIT_MS = 60_000;
const UNKNOWN_MODEL =
  /model_not_found|(invalid|unknown|no such|not a valid) model|model\b.{0,80}(not found|does not exist)/i;

/** Some servers quote the key back. Short stand-ins such as "none" are no secret, and occur in ordinary text. */
export function withoutKey(text: string, apiKey: string | undefined): string {
  return apiKey && apiKey.length >= 8 ? text.replaceAll(apiKey, "[key]") : text;
}

function retryAfterMs(headers: Headers | undefined): number {
  const header = headers?.get("retry-after") ?? "0";
  const waitMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Math.max(0, waitMs || 0);
}

/**
 * Sorts what the client threw into faults and refusals, which no retry can mend. The original is dropped, because
 * it holds the request's headers.
 */
export function classify(
  error: unknown,
  { model, baseUrl, apiKey }: { model: string; baseUrl: string; apiKey: string | undefined },
): Fault | WhitherError {
  if (error instanceof Fault) return error;
  const { status, code, headers } = error as { status?: number; code?: unknown; headers?: Headers };
  const said = withoutKey(messageOf(error).split("\n\nTroubleshooting URL")[0]!, apiKey)
    .replace(/\s+/g, " ")
    .slice(0, 240);
  const refusal = (cause: string, remedy: string) =>
    new WhitherError("model-refused", `${baseUrl} ${cause} (${said}).`, remedy);

  if (status === 401 || status === 403) {
    return refusal("refused the key", `Set OPENAI_API_KEY to a key that may use "${model}" there.`);
  }
  if (status === 402 || code === "insufficient_quota") {
    return refusal("says that the account has no credit", "Add credit, or name another server with --base-url.");
  }
  if (status === 404 || (status === 400 && UNKNOWN_MODEL.test(`${code} ${said}`))) {
    return refusal(`has no model "${model}"`, "Check the model's name, and that --base-url ends as in …/v1.");
  }
  if (status === undefined) {
    const unreached = said === "Connection error.";
    return new Fault(unreached ? `could not reach ${baseUrl}` : `the reply broke off: ${said}`, { billed: !unreached });
  }
  const waitMs = retryAfterMs(headers);
  const transient = (status >= 500 || [408, 409, 429].includes(status)) && waitMs <= LONGEST_WAIT_MS;
  return new Fault(`the server answered ${said}`, { transient, waitMs });
}
