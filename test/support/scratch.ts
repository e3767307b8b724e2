import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";

function folderUntil(whenDone: (cleanUp: () => void) => void): string {
  const folder = mkdtempSync(join(tmpdir(), "whither-"));
  whenDone(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A folder that is removed after the test. */
export const scratchFolder = () => folderUntil(onTestFinished);

/** Paths in a folder that is removed after the test file. */
export function scratchPaths(): (name: string) => string {
  const folder = folderUntil(afterAll);
  return (name) => join(folder, name);
}
