import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import pRetry from "p-retry";
import { freePort } from "../../src/studio/dev-server.ts";

const FROM_SOURCE = ["--import", import.meta.resolve("tsx"), resolve("src/cli/main.ts")];

/** `whither studio`, run in a folder that is also its home and its temporary folder. Without a workspace it finds none. */
export async function startDevServer(
  folder: string,
  workspace = "",
  { args = [] as string[], cli = FROM_SOURCE, env = {} } = {},
) {
  mkdirSync(folder, { recursive: true });
  const port = await freePort(0);
  const server = spawn(process.execPath, [...cli, "studio", "--no-browser", "--port", String(port), ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, WHITHER_WORKSPACE: workspace, ...env },
    detached: true,
  });
  let log = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (log += text));
  const exited = once(server, "exit");
  /** Stops it as a user would, and gives its exit code. */
  const close = async () => {
    server.kill("SIGINT");
    return (await exited)[0] as number | null;
  };
  const apiUrl = `http://127.0.0.1:${port}`;
  const knock = () => fetch(`${apiUrl}/ok`);
  const shouldRetry = () => server.exitCode === null;
  await pRetry(knock, { retries: 400, factor: 1, minTimeout: 250, shouldRetry }).catch(async (cause) => {
    await close();
    throw new Error(`Studio did not start:\n${log}`, { cause });
  });
  return { apiUrl, client: new Client({ apiUrl, apiKey: null }), close };
}
