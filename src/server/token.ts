import { randomBytes } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { WhitherError } from "../domain/errors.ts";
import { writeOutput } from "../output/write.ts";

/** In the workspace's folder. */
const TOKEN_FILE = "token";
const TOKEN = { name: "a token", opening: /^[0-9a-f]{48}\n$/ };

/** A token that another account could read is no secret. Windows has no such bits. */
async function readIfPrivate(path: string): Promise<string> {
  const { mode } = await stat(path);
  return (mode & 0o077) === 0 || process.platform === "win32" ? readFile(path, "utf8") : "";
}

/**
 * The token of a server that was given none. A workspace with a folder keeps it there, for its owner alone, so that
 * open pages and the owner's scripts outlast a restart.
 */
async function defaultToken(folder: string | undefined): Promise<string> {
  const fresh = randomBytes(24).toString("hex");
  if (folder === undefined) return fresh;
  const path = join(folder, TOKEN_FILE);
  const kept = await readIfPrivate(path).catch(() => "");
  if (TOKEN.opening.test(kept)) return kept.trim();
  await writeOutput(path, `${fresh}\n`, { kind: TOKEN }).catch((cause) => {
    const remedy = "Move it away, or set WHITHER_TOKEN.";
    throw new WhitherError("workspace", `The server's token could not be kept in ${path}.`, remedy, { cause });
  });
  return fresh;
}

/** The token that was given, or the default one. It is undefined for a server that was told to have none. */
export async function tokenOf({ token }: { token?: string | false }, folder: string | undefined) {
  return token === false ? undefined : (token ?? defaultToken(folder));
}
