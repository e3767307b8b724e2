import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { type ErrorCode, WhitherError } from "../domain/errors.ts";
import type { Env } from "./env.ts";
import type { ErrorBody } from "./schemas.ts";

const STATUSES = {
  "invalid-input": 400,
  "invalid-file": 400,
  "invalid-topology": 400,
  unauthorised: 401,
  forbidden: 403,
  "not-found": 404,
  "not-trained": 409,
  overlap: 409,
  "limit-exceeded": 413,
  "not-json": 415,
  busy: 429,
  "budget-spent": 429,
  internal: 500,
  "model-refused": 502,
  workspace: 503,
  unavailable: 503,
} as const satisfies Record<ErrorCode, number> & Record<string, ContentfulStatusCode>;

const FAULTS_NAMED = 10;

/** A request that the server itself turns down. */
export class Refusal extends Error {
  readonly code: keyof typeof STATUSES;
  readonly fields: string[];

  constructor(code: keyof typeof STATUSES, cause: string, remedy: string, fields: string[] = []) {
    super(`${cause} ${remedy}`);
    this.code = code;
    this.fields = fields;
  }
}

/** Names each wrong field. A list that is too long is a 413, like a body that is too large. */
export function refusalOf({ issues }: z.ZodError): Refusal {
  const tooLong = issues.filter((issue) => issue.code === "too_big" && issue.origin === "array");
  const faults = (tooLong.length > 0 ? tooLong : issues)
    .flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({ field: [...issue.path, key].join("."), message: "there is no such field" }))
        : { field: issue.path.join(".") || "body", message: issue.message },
    )
    .slice(0, FAULTS_NAMED);
  return new Refusal(
    tooLong.length > 0 ? "limit-exceeded" : "invalid-input",
    `The request is not valid (${faults.map(({ field, message }) => `"${field}": ${message}`).join("; ")}).`,
    "Correct it and try again; /openapi.json describes every field.",
    faults.map(({ field }) => field),
  );
}

function explain(error: unknown, requestId: string): Refusal | WhitherError {
  if (error instanceof Refusal || error instanceof WhitherError) return error;
  if (error instanceof HTTPException && error.status === 415) {
    return new Refusal("not-json", "The body is not marked as JSON.", "Send Content-Type: application/json.");
  }
  if (error instanceof HTTPException && error.status === 400) {
    return new Refusal("invalid-input", "The body is not JSON.", "Send one JSON object.", ["body"]);
  }
  return new Refusal("internal", "The server failed.", `Its log has the details, under request ${requestId}.`);
}

/** Puts any failure into words that are safe to send, and notes it for the log. */
export function describeFailure(c: Context<Env>, error: unknown): { status: ContentfulStatusCode; body: ErrorBody } {
  const known = explain(error, c.var.requestId);
  const { code, message } = known;
  c.set("failure", { code, error });
  const fields = known instanceof Refusal ? known.fields : [];
  return { status: STATUSES[code], body: { error: { code, message, fields } } };
}

export function answerFailure(error: unknown, c: Context<Env>): Response {
  const { status, body } = describeFailure(c, error);
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  if (status === 503 || body.error.code === "busy") c.header("Retry-After", "1");
  return c.json(body, status);
}
