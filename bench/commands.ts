import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { sum } from "../src/collections/sum.ts";

/** Every process of a command adds a line as it ends. */
const REPORTER = `import { appendFileSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
  process.on("exit", () => isMainThread && appendFileSync(process.env.PEAKS, process.resourceUsage().maxRSS + " "));`;

/** Runs a build's commands on a workspace, and gives each one's time and the peak memory of all its processes. */
export function commandsOf(cli: string, workspace: string) {
  const peaks = `${workspace}.peaks`;
  const reporter = `--import=data:text/javascript,${encodeURIComponent(REPORTER)}`;
  return (...args: string[]) => {
    writeFileSync(peaks, "");
    const env = { ...process.env, WHITHER_WORKSPACE: workspace, PEAKS: peaks };
    const startMs = performance.now();
    execFileSync(process.execPath, [reporter, cli, ...args], { env, stdio: ["ignore", "ignore", "pipe"] });
    const ms = performance.now() - startMs;
    return { ms, megabytes: sum(readFileSync(peaks, "utf8").split(" ").map(Number)) / 1000 };
  };
}
