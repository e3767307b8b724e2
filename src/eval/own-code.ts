import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Plugin } from "esbuild";
import { cacheKey } from "../chat/reply-cache.ts";
import { isRecord } from "../collections/records.ts";
import { WhitherError } from "../domain/errors.ts";

/** What code reads while it runs is not in its source. */
const READS_OUTSIDE = /\bprocess\.env\b|\breadFile/;

/** An installed package counts by its entry file, so that a large one is not bundled. */
const installedPackages: Plugin = {
  name: "installed-packages",
  setup: (build) =>
    build.onLoad({ filter: /[\\/]node_modules[\\/]/ }, async ({ path }) => ({
      contents: `module.exports = "${cacheKey(await readFile(path, "latin1"))}"`,
    })),
};

/** Node runs a module as it was when first imported, however often it is loaded again. */
const imported = new Map<string, string>();

/** A hash of a module and all that it imports, less comments and layout. Null if that cannot vouch for its answers. */
export async function fingerprintOf(path: string): Promise<string | null> {
  const { build } = await import("esbuild");
  const code = await build({
    entryPoints: [path],
    absWorkingDir: dirname(path),
    external: ["whither"],
    plugins: [installedPackages],
    ...{ bundle: true, minifyWhitespace: true, write: false, platform: "node", format: "esm", logLevel: "silent" },
  }).then(
    ({ outputFiles }) => outputFiles[0]!.text,
    () => null,
  );
  if (code === null) return null;
  const fingerprint = cacheKey(code).slice(0, 16);
  if ((imported.get(path) ?? fingerprint) !== fingerprint) {
    const cause = `${path}, or a file that it imports, has changed since this process loaded it.`;
    throw new WhitherError("invalid-topology", cause, "Start the program again, so that the new code runs.");
  }
  imported.set(path, fingerprint);
  return READS_OUTSIDE.test(code) ? null : fingerprint;
}

/** Whether a value holds a function or an instance, whose workings cannot be seen or sent to another process. */
export function holdsCode(value: unknown): boolean {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).some(holdsCode);
  return Object(value) === value;
}
