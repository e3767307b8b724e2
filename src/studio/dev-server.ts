import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { ModelSettingsInput } from "../chat/settings.ts";
import { messageOf, WhitherError } from "../domain/errors.ts";
import { packageFile } from "../runtime/package-files.ts";
import { withStore } from "../store/open.ts";
import { markRunning, studioFolder, whileStopped } from "../store/studio-threads.ts";
import { TRACING_SWITCHES } from "../tracing/destination.ts";
import { graphsToServe, writeConfig } from "./config.ts";

export interface StudioOptions {
  /** Without one, Studio serves the generated city. */
  workspace: string | undefined;
  topologies: string[];
  models: ModelSettingsInput;
  port: number;
  browser: boolean;
}

const HOST = "127.0.0.1";
/** The dev server gives itself three seconds to write its threads. */
const SHUTDOWN_MS = 15_000;

function findLangGraphCli(): string {
  const require = createRequire(import.meta.url);
  try {
    const manifest = require.resolve("@langchain/langgraph-cli/package.json", { paths: [packageFile("."), "."] });
    return join(dirname(manifest), require(manifest).bin.langgraphjs);
  } catch (cause) {
    const remedy = "Install it with: npm install --save-dev @langchain/langgraph-cli@1";
    throw new WhitherError("unavailable", "Studio needs the LangGraph CLI.", remedy, { cause });
  }
}

/** The LangGraph CLI stays up when its server cannot listen, so the port is tried first. Port 0 becomes a free one. */
export async function freePort(port: number): Promise<number> {
  const probe = createServer();
  try {
    await once(probe.listen(port, HOST), "listening");
    return (probe.address() as AddressInfo).port;
  } catch (error) {
    throw new WhitherError("unavailable", `Port ${port} cannot be used (${messageOf(error)}).`, "Give another --port.");
  } finally {
    probe.close();
  }
}

/** A folder that only its owner can read, since threads hold location history. */
async function makeFolder(workspace: string | undefined) {
  if (workspace === undefined) return { folder: mkdtempSync(join(tmpdir(), "whither-studio-")), isTemporary: true };
  const isTemporary = await withStore(workspace, async (store) => !store.folder);
  const folder = studioFolder(workspace);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid } = lstatSync(folder);
  if (isTemporary && uid !== (process.getuid?.() ?? uid)) {
    throw new WhitherError("workspace", `${folder} belongs to another account.`, "Set TMPDIR to a folder of your own.");
  }
  return { folder, isTemporary };
}

/** Starts the LangGraph dev server on loopback. `ended` gives its exit code, once a temporary folder is gone. */
export async function startStudio({ workspace, topologies, models, browser, ...options }: StudioOptions) {
  const cli = findLangGraphCli();
  const graphs = await graphsToServe(topologies);
  const port = await freePort(options.port);
  const { folder, isTemporary } = await makeFolder(workspace);
  const config = whileStopped(folder, () => writeConfig(folder, graphs));
  const release = markRunning(folder);
  const args = [
    "dev",
    "--config",
    config,
    "--host",
    HOST,
    "--port",
    String(port),
    ...(browser ? [] : ["--no-browser"]),
  ];
  const server = spawn(process.execPath, [cli, ...args], {
    stdio: ["ignore", "inherit", "inherit"],
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !TRACING_SWITCHES.includes(name))),
      LANGGRAPH_CLI_NO_ANALYTICS: "1",
      WHITHER_WORKSPACE: workspace ?? ":memory:",
      WHITHER_STUDIO_FOLDER: folder,
      WHITHER_MODEL_SETTINGS: JSON.stringify(models),
    },
  });
  const ended = once(server, "exit").then(([code]) => {
    release();
    whileStopped(folder, () => {}, { waitMs: SHUTDOWN_MS });
    if (isTemporary) rmSync(folder, { recursive: true, force: true });
    return code as number | null;
  });
  return { stop: () => server.kill(), ended };
}
