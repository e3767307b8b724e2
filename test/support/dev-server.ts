import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import pRetry from "p-retry";

const COPIED = "agents graphs memory prompts scripts src langgraph.json package.json tsconfig.json".split(" ");

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** `npm run studio`, in a copy of the project, so that it leaves its files there. Without a workspace it finds none. */
export async function startDevServer(project: string, workspace = "") {
  mkdirSync(project);
  for (const name of COPIED) cpSync(name, join(project, name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(project, "node_modules"));
  const port = await freePort();
  const server = spawn("npm", ["run", "studio", "--", "--no-browser", "--port", String(port)], {
    cwd: project,
    env: { PATH: process.env.PATH, HOME: project, WHITHER_WORKSPACE: workspace },
    detached: true,
    stdio: "ignore",
  });
  const close = async () => {
    process.kill(-server.pid!, "SIGKILL");
    await once(server, "exit");
  };
  const apiUrl = `http://127.0.0.1:${port}`;
  const client = new Client({ apiUrl, apiKey: null });
  const knock = () => fetch(`${apiUrl}/ok`);
  await pRetry(knock, { retries: 400, factor: 1, minTimeout: 250 }).catch(async (error) => {
    await close();
    throw error;
  });
  return { apiUrl, client, close };
}
