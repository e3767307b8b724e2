import type { TraceEvent } from "../domain/trace.ts";
import type { ErrorBody, VisitBody } from "../server/schemas.ts";

const TOKEN_KEY = "whither-token";
const DATA = "data: ";

type Search = Record<string, string | number | undefined>;

interface Request {
  query?: Search;
  body?: unknown;
  signal?: AbortSignal;
}

/** The token lasts as long as the tab. Another account's server may have this address tomorrow. */
export const keepToken = (token: string) => sessionStorage.setItem(TOKEN_KEY, token);
export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** A request that the server answered with an error. */
class Refused extends Error {
  readonly code: string;

  constructor({ error }: ErrorBody) {
    super(error.message);
    this.code = error.code;
  }
}

export const isRefusal = (error: unknown, code: string) => error instanceof Refused && error.code === code;

function unreachable(cause: unknown): never {
  throw new Error("The server cannot be reached. Check that it is running, and try again.", { cause });
}

/** A path whose parts may be any text: route`v1/places/${id}`. */
export const route = (fixed: TemplateStringsArray, ...parts: string[]) =>
  String.raw(fixed, ...parts.map(encodeURIComponent));

async function respond(method: string, path: string, accept: string, { query = {}, body, signal }: Request) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const response = await fetch(`${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`, {
    method,
    headers: { accept, "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
    signal,
  }).catch(unreachable);
  // A proxy in front of a stopped server answers with a page of its own.
  if (!response.ok) throw new Refused(await response.json().catch(unreachable));
  return response;
}

export async function send<Body>(method: string, path: string, request: Request = {}): Promise<Body> {
  return (await respond(method, path, "application/json", request)).json().catch(unreachable);
}

export const get = <Body>(path: string, query?: Search, signal?: AbortSignal) =>
  send<Body>("GET", path, { query, signal });

/** A run's events as they arrive, until the connection ends or breaks. EventSource can send no body and no token. */
export async function* stream(path: string, body: unknown, signal: AbortSignal): AsyncGenerator<TraceEvent> {
  const response = await respond("POST", path, "text/event-stream", { body, signal });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  const read = async () => (await reader.read().catch(() => undefined))?.value;
  let unfinished = "";
  for (let text = await read(); text !== undefined; text = await read()) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()!;
    for (const line of lines.filter((line) => line.startsWith(DATA))) {
      const event: TraceEvent | ({ type: "error" } & ErrorBody) = JSON.parse(line.slice(DATA.length));
      if (event.type === "error") throw new Refused(event);
      yield event;
    }
  }
}

/** A user's visits. One who is not in the workspace has none, and can still be asked about. */
export async function visitsOf(user: string, query: Search, signal?: AbortSignal): Promise<VisitBody[]> {
  try {
    return (await get<{ visits: VisitBody[] }>(route`v1/users/${user}/visits`, query, signal)).visits;
  } catch (error) {
    if (isRefusal(error, "not-found")) return [];
    throw error;
  }
}
