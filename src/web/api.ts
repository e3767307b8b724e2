import type { TraceEvent } from "../domain/trace.ts";
import type { ErrorBody, VisitBody } from "../server/schemas.ts";
import { byId } from "./dom.ts";

const TOKEN_KEY = "whither-token";

type Search = Record<string, string | number | undefined>;

let asking: Promise<boolean> | undefined;

/** Asks once, however many requests were refused. */
function askForToken(): Promise<boolean> {
  asking ??= new Promise((resolve) => {
    const dialog = byId<HTMLDialogElement>("token-dialog");
    const field = byId<HTMLInputElement>("token");
    field.placeholder = sessionStorage.getItem(TOKEN_KEY) ? "That one was not accepted" : "";
    dialog.returnValue = "";
    dialog.onclose = () => {
      sessionStorage.setItem(TOKEN_KEY, dialog.returnValue ? field.value : "");
      field.value = "";
      asking = undefined;
      resolve(dialog.returnValue !== "");
    };
    dialog.showModal();
  });
  return asking;
}

/** A request that the server answered with an error. */
export class Refused extends Error {
  readonly code: string;

  constructor({ error }: ErrorBody) {
    super(error.message);
    this.code = error.code;
  }
}

async function send(path: string, body: unknown, accept: string, signal?: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(path, {
    method: body === undefined ? "GET" : "POST",
    headers: { accept, "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
    signal,
  }).catch((cause) => {
    throw new Error("The server cannot be reached. Check that it is running, and try again.", { cause });
  });
  if (response.status === 401 && (await askForToken())) return send(path, body, accept, signal);
  if (!response.ok) throw new Refused(await response.json());
  return response;
}

export async function get<Body>(path: string, query: Search = {}, signal?: AbortSignal) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  return (await send(`${path}?${search}`, undefined, "application/json", signal)).json() as Promise<Body>;
}

export async function post<Body>(path: string, body: unknown, signal?: AbortSignal): Promise<Body> {
  return (await send(path, body, "application/json", signal)).json();
}

/** A run's events as they arrive. EventSource can send neither a body nor a token. */
export async function* stream(path: string, body: unknown, signal: AbortSignal): AsyncGenerator<TraceEvent> {
  const response = await send(path, body, "text/event-stream", signal);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop()!;
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event: TraceEvent | ({ type: "error" } & ErrorBody) = JSON.parse(line.slice("data: ".length));
      if (event.type === "error") throw new Refused(event);
      yield event;
    }
  }
}

/** A user's visits. One who is not in the workspace has none, and can still be asked about. */
export async function visitsOf(user: string, query: Search, signal?: AbortSignal) {
  try {
    return (await get<{ visits: VisitBody[] }>(`v1/users/${encodeURIComponent(user)}/visits`, query, signal)).visits;
  } catch (error) {
    if (error instanceof Refused && error.code === "not-found") return [];
    throw error;
  }
}
