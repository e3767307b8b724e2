import type { z } from "zod";

export type ErrorCode =
  | "invalid-input"
  | "invalid-file"
  | "invalid-topology"
  | "overlap"
  | "not-found"
  | "not-trained"
  | "limit-exceeded"
  | "workspace"
  | "unavailable"
  | "model-refused"
  | "budget-spent";

/** A failure that the user can act on. The message gives the cause and then the remedy. */
export class WhitherError extends Error {
  override readonly name = "WhitherError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, cause: string, remedy: string, options?: ErrorOptions) {
    super(`${cause} ${remedy}`, options);
    this.code = code;
  }
}

// A user's topology file loads a second copy of the library beside the bundled command, and its errors count too.
Object.defineProperty(WhitherError, Symbol.hasInstance, {
  value(this: typeof WhitherError, value: unknown): boolean {
    if (this !== WhitherError) return Object.prototype.isPrototypeOf.call(this.prototype, value as object);
    return value instanceof Error && value.name === "WhitherError";
  },
});

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Validates outside input. A failure names `subject` and each field that is wrong. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  subject: string,
  code: ErrorCode = "invalid-input",
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `"${path.join(".")}": ${message}` : message,
  );
  throw new WhitherError(code, `${subject} is not valid (${faults.join("; ")}).`, "Correct it and try again.");
}
