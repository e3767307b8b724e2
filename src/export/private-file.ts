import { mkdir, open, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** Writes location history to a file that only its owner can read, even where one that others could was there. */
export async function writePrivateFile(path: string, text: string | Iterable<string> | AsyncIterable<string>) {
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, "w", 0o600);
  try {
    // The path may be a device or a pipe, whose mode is not ours to change.
    if ((await file.stat()).isFile()) await file.chmod(0o600);
    await writeFile(file, text);
  } finally {
    await file.close();
  }
}
