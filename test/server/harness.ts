import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { serve } from "../../src/server/serve.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CLI } from "../support/cli.ts";

export const CITY = { residents: 10, days: 28 };
/** A Monday lunchtime, just after the city's last visit. */
export const LUNCH = { user: "resident-1", at: "2024-01-29T12:30" };

/** A workspace that holds a small generated city, open until the test ends. */
export async function openCity(options = {}): Promise<Whither> {
  const whither = await Whither.open({ workspace: ":memory:", ...options });
  await whither.store.addVisits(generateCity(CITY));
  onTestFinished(() => whither.close());
  return whither;
}

export function clientOf(url: string, token?: string) {
  const access = token ? { authorization: `Bearer ${token}` } : {};
  async function send(method: string, path: string, body?: unknown, given = {}) {
    const headers = { ...access, ...given };
    const init = { method, body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } };
    const response = await fetch(url + path, body === undefined ? { method, headers } : init);
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }
  return {
    url,
    send,
    get: (path: string, headers = {}) => send("GET", path, undefined, headers),
    post: (path: string, body?: unknown, headers = {}) => send("POST", path, body, headers),
    async events(path: string, body: unknown) {
      const { text } = await send("POST", path, body, { accept: "text/event-stream" });
      return [...text.matchAll(/^event: (.+)\ndata: (.+)$/gm)].map(([, name, data]) => {
        const event = JSON.parse(data);
        if (event.type !== name) throw new Error(`An event of type ${event.type} was named ${name}.`);
        return event;
      });
    },
  };
}

/** A server in this process, on a free loopback port, until the test ends. */
export async function startServer(settings = {}, workspaceOptions = {}) {
  const whither = await openCity(workspaceOptions);
  const log = [];
  const server = await serve(whither, { port: 0, token: false, log: (entry) => log.push(entry), ...settings });
  onTestFinished(() => server.close(0));
  return { ...clientOf(server.url), whither, server, log };
}

/** The command line's server in a process of its own, until the test ends. */
export async function spawnServer(...args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args, "--port", "0", "--json"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const exited = once(child, "close");
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error(`The server did not start: ${log}`);
  const { url, token, link } = JSON.parse(line);
  return { ...clientOf(url, token), token, link, child, exited, log: () => log };
}

export const rankingIn = ({ places }) => places.map(({ id, probability }) => [id, probability]);
