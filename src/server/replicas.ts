import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Server } from "node:net";
import { WhitherError } from "../domain/errors.ts";
import type { Metrics } from "./monitor.ts";

/** Set for a replica, which is otherwise the same command line as the first process. */
const REPLICA = "WHITHER_REPLICA";

export const isReplica = () => process.env[REPLICA] !== undefined;

/** What one process of a server needs of the others. */
export interface Siblings {
  /** Starts the server's own metrics on their way to the others, and gives those of every process. */
  shareMetrics(own: () => Promise<Metrics>): () => Promise<Metrics[]>;
  /** A socket that is listening already, to accept connections from in place of a new one. */
  socket?(): Promise<Server>;
  /** Resolves once the others accept connections from this socket too. */
  shareSocket?(socket: Server): Promise<void>;
}

type Peer = ChildProcess | NodeJS.Process;
type Message = { type: "ready" | "socket" | "listening" | "stop" | "ask-metrics" | "metrics"; metrics?: Metrics[] };

const send = (peer: Peer, message: Message, socket?: Server) => peer.send!(message, socket, undefined, () => {});

function next(peer: Peer, type: Message["type"]): Promise<Message & { socket: Server }> {
  return new Promise((resolve) => {
    peer.on("message", function listen(message: Message, socket) {
      if (message.type !== type) return;
      peer.off("message", listen);
      resolve({ ...message, socket: socket as Server });
    });
  });
}

async function askMetrics(peer: Peer): Promise<Metrics[]> {
  send(peer, { type: "ask-metrics" });
  return (await next(peer, "metrics")).metrics!;
}

function answerMetrics(peer: Peer, gather: () => Promise<Metrics[]>): void {
  peer.on("message", async ({ type }: Message) => {
    if (type === "ask-metrics") send(peer, { type: "metrics", metrics: await gather() });
  });
}

/**
 * Runs this command line again in further processes, which accept connections from the same socket. Whichever is free
 * takes a new connection, and no process stands between a client and its answer.
 */
export function startReplicas(count: number, token: string | undefined) {
  const env = { ...process.env, [REPLICA]: "1", WHITHER_TOKEN: token };
  const children = Array.from({ length: count }, () => fork(process.argv[1]!, process.argv.slice(2), { env }));
  const readiness = children.map((child) => next(child, "ready"));
  const exits = children.map((child) => once(child, "exit"));
  /** A server that has lost a process ends, as it would if it had only the one, so that its supervisor restarts it. */
  const failure = Promise.race(exits).then(() => {
    throw new WhitherError("unavailable", "One of the server's processes has ended.", "Start the server again.");
  });
  failure.catch(() => {});
  const siblings: Siblings = {
    shareMetrics(own) {
      const gather = async () => [await own(), ...(await Promise.all(children.map(askMetrics))).flat()];
      for (const child of children) answerMetrics(child, gather);
      return gather;
    },
    async shareSocket(socket) {
      const handOver = async (child: ChildProcess, at: number) => {
        await readiness[at];
        send(child, { type: "socket" }, socket);
        await next(child, "listening");
      };
      await Promise.race([Promise.all(children.map(handOver)), failure]);
    },
  };
  async function stop() {
    for (const [at, child] of children.entries()) void readiness[at]!.then(() => send(child, { type: "stop" }));
    await Promise.all(exits);
  }
  return { siblings, failure, stop };
}

/** A replica's side. It stops when the first process says so, since Ctrl-C reaches them all, and dies with it. */
export async function runReplica(serve: (siblings: Siblings) => Promise<{ close(): Promise<void> }>): Promise<void> {
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  process.on("disconnect", () => process.exit(1));
  if (!process.connected) process.exit(1);
  const stopped = next(process, "stop");
  const starting = serve({
    shareMetrics(own) {
      answerMetrics(process, async () => [await own()]);
      return () => askMetrics(process);
    },
    async socket() {
      send(process, { type: "ready" });
      return (await next(process, "socket")).socket;
    },
  });
  const server = await Promise.race([starting, stopped.then(() => undefined)]);
  send(process, { type: "listening" });
  await stopped;
  await server?.close();
  process.channel!.unref();
}
