import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { messageOf, WhitherError } from "../domain/errors.ts";

/** Whither's tables stand apart from whatever else the database holds. */
export const SCHEMA = "whither";
/** The job queue's tables, which exist once a worker or `--queue` has been used. */
export const QUEUE_SCHEMA = "whither_queue";
const CONNECT_TIMEOUT_MS = 5000;

/** A URL with no password in it, and no options, which can hold one. */
export function withoutPassword(url: string): string {
  return url.replace(/(?<=:\/\/[^:@]*:).*@/s, "***@").replace(/\?.*/s, "");
}

/** Turns a failure of the database, as opposed to a fault in our SQL, into a message with the password hidden. */
export function explainPostgres(cause: unknown, url: string): unknown {
  if (cause instanceof WhitherError) return cause;
  const where = withoutPassword(url);
  // A refused connection to a host with several addresses has a code and no message.
  const why = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
  const state = cause instanceof pg.DatabaseError ? (cause.code ?? "") : "08";
  if (/^(08|57P|53300)/.test(state)) {
    const remedy = "Check that it is running and that the URL is right, then try again.";
    return new WhitherError("unavailable", `The database at ${where} cannot be reached (${why}).`, remedy, { cause });
  }
  if (state === "40P01") {
    const what = `The database at ${where} undid a write that clashed with another (${why}).`;
    return new WhitherError("unavailable", what, "Try again.", { cause });
  }
  if (/^(28|3D|42501|25006|53)/.test(state)) {
    const remedy = "Check the URL's user, password and database, and that the user may create tables and write there.";
    return new WhitherError("workspace", `The database at ${where} refused (${why}).`, remedy, { cause });
  }
  if (/^22(021|P05)/.test(state)) {
    return new WhitherError("invalid-input", `PostgreSQL cannot hold that text (${why}).`, "Remove the character.");
  }
  return cause;
}

type Query = (query: string | pg.QueryConfig, values?: unknown[]) => Promise<unknown>;

/**
 * A pool for both the query builder and LangGraph's checkpointer, whose every failure is explained. A broken
 * connection is dropped and the next query makes a new one, so nothing needs restarting after the database is.
 * A COPY statement takes its data as its one parameter.
 */
export function openPool(url: string): pg.Pool {
  if (/^[^/]*\/\/[^/?#]*:(?!\d+[/?])[^@]*[/?#][^@]*@/.test(url)) {
    const cause = `The password in ${withoutPassword(url)} holds a character that ends a URL's part.`;
    throw new WhitherError("invalid-input", cause, "Write / as %2F, ? as %3F and # as %23, or set PGPASSWORD.");
  }
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    types,
    onConnect: (client) => client.query(`set search_path to ${SCHEMA}`),
  });
  // Unheard, these events would end the process. The query that meets the broken connection reports it.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  const explain = (error: unknown): never => {
    throw explainPostgres(error, url);
  };
  async function connect() {
    const client = await (async () => pool.connect())().catch(explain);
    const query: Query = (text, values) =>
      (typeof text === "string" && text.startsWith("copy ")
        ? pipeline(values as Buffer[], client.query(copyFrom(text))).then(() => ({ rows: [] }))
        : client.query(text, values)
      ).catch(explain);
    return { query, release: (discard?: boolean) => client.release(discard) };
  }
  const query: Query = (text, values) => (async () => pool.query(text, values))().catch(explain);
  // These three are all that the two of them call.
  return { connect, query, end: () => pool.end() } as unknown as pg.Pool;
}
