// `whither serve` over loopback, and what it does under load.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { formatInstant, HOUR_MS } from "../src/domain/time.ts";
import type { Question } from "./workloads.ts";

const CONNECTIONS = 16;
const PER_ROUND = 400;
/** These warm a server up and fill its retention, so that every measured request also pays for pruning. */
const FIRST_ROUNDS = 5;
const ROUNDS = 6;
const TOKEN = "a-token-for-this-benchmark";

export async function startServer(cli: string, workspace: string, ...flags: string[]) {
  const args = [cli, "serve", "--workspace", workspace, "--port", "0", "--token", TOKEN, "--json", ...flags];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  process.once("exit", () => child.kill());
  const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
  const agent = new Agent({ keepAlive: true, timeout: 30_000 });
  async function call(path: string, body?: object, accept = "application/json"): Promise<string> {
    const headers = { accept, authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const sent = request(url + path, { agent, method: body ? "POST" : "GET", headers }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    const answer = await text(response);
    if (response.statusCode >= 300 || answer.includes("event: error")) throw new Error(`${path}: ${answer}`);
    return answer;
  }
  async function stop() {
    agent.destroy();
    child.kill();
    await once(child, "exit");
  }
  return { call, stop };
}
export type Server = Awaited<ReturnType<typeof startServer>>;

/** Keeps every connection busy until `count` requests are answered. */
export async function load(count: number, send: (number: number) => Promise<unknown>): Promise<void> {
  let started = 0;
  async function connection() {
    while (started < count) await send(started++);
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
}

/** Each server's predictions a second. They take turns, so that a change in the machine's speed falls on all. */
export async function throughputs(servers: Server[], questions: Question[]): Promise<number[]> {
  const sides = servers.map(({ call }) => ({ call, totalMs: 0 }));
  for (let round = 0; round < FIRST_ROUNDS + ROUNDS; round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      const startMs = performance.now();
      await load(PER_ROUND, (at) =>
        side.call("/v1/predictions", questions[(round * PER_ROUND + at) % questions.length]),
      );
      if (round >= FIRST_ROUNDS) side.totalMs += performance.now() - startMs;
    }
  }
  return sides.map(({ totalMs }) => (1000 * ROUNDS * PER_ROUND) / totalMs);
}

/** The longest wait of a health check beside each of the largest requests. The server must have one process. */
export async function longestWaitsMs({ call }: Server, questions: Question[]): Promise<Record<string, number>> {
  const { user, at } = questions.at(-1)!;
  const { places }: { places: { id: string }[] } = JSON.parse(await call("/v1/places?limit=1000"));
  const recent = Array.from({ length: 4900 }, (_, back) => ({
    place: places[(back * 7919) % places.length]!.id,
    at: formatInstant(Date.parse(at) - (back + 1) * 2 * HOUR_MS),
  }));
  const requests: [name: string, path: string, body?: object][] = [
    ["a 168-hour forecast", "/v1/forecasts", { user, from: at, hours: 168, minChance: 0, recent }],
    ["a prediction", "/v1/predictions", { user, at, recent }],
    ["a batch of 100", "/v1/predictions/batch", { queries: questions.slice(-100) }],
    ["10,000 places", "/v1/places?limit=10000"],
  ];
  const waits: Record<string, number> = {};
  for (const [name, path, body] of requests) {
    let [isDone, longestMs] = [false, 0];
    const answered = call(path, body).finally(() => (isDone = true));
    for (; !isDone; await sleep(2)) {
      const askedMs = performance.now();
      await call("/healthz");
      longestMs = Math.max(longestMs, performance.now() - askedMs);
    }
    await answered;
    waits[name] = longestMs;
  }
  return waits;
}
