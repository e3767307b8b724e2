import { createHash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { WhitherError } from "../domain/errors.ts";

/** Where `whither studio` keeps its config for a workspace, and so where the dev server keeps its threads. */
export function studioFolder(workspace: string): string {
  if (!workspace.includes("://")) return resolve(workspace, "studio");
  const { host, pathname } = URL.parse(workspace) ?? {};
  const database = createHash("sha256").update(`${userInfo().username} ${host}${pathname}`).digest("hex");
  return join(tmpdir(), `whither-studio-${database.slice(0, 16)}`);
}

/** Locks on an empty database mark Studio as running. Unlike a file of process ids, they end when a process is killed. */
const openLock = (folder: string, waitMs: number) => new Sqlite(join(folder, "running.lock"), { timeout: waitMs });

/** A lock that nothing refers to would be collected, and so released. */
const held = new Set<Sqlite.Database>();

/** Marks Studio as running until this process ends, or the returned function is called. */
export function markRunning(folder: string): () => void {
  const lock = openLock(folder, 5000);
  lock.exec("begin; select 1 from sqlite_schema");
  held.add(lock);
  return () => void held.delete(lock.close());
}

/** Does the work once every process of Studio has ended, and keeps new ones out meanwhile. */
export function whileStopped<T>(folder: string, work: () => T, { waitMs = 0 } = {}): T {
  const lock = openLock(folder, waitMs);
  try {
    lock.exec("begin exclusive");
    return work();
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY")) throw error;
    const cause = "Studio is running on this workspace, and holds its threads in memory.";
    throw new WhitherError("unavailable", cause, "Stop `whither studio`, and try again.");
  } finally {
    lock.close();
  }
}

/**
 * Deletes all of Studio's threads, since the dev server does not record whose data each holds, and says whether there
 * were any. It refuses while Studio is running, which would write them back.
 */
export async function forgetStudioThreads(workspace: string): Promise<boolean> {
  const folder = studioFolder(workspace);
  const threads = join(folder, ".langgraph_api");
  if (!existsSync(folder)) return false;
  return whileStopped(folder, () => {
    const existed = existsSync(threads);
    rmSync(threads, { recursive: true, force: true });
    return existed;
  });
}
