import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

/** The command as users run it. */
export const CLI = resolve("dist/src/cli/main.js");

/** Vitest calls this once, so that the command is never older than the source. */
export function setup() {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/bundle-cli.ts"]);
}
