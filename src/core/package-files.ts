import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const ROOT = dirname(createRequire(import.meta.url).resolve("whither/package.json"));

/** A file of this package, found the same way from the source, the library's build and the command's bundle. */
export function packageFile(path: string): string {
  return join(ROOT, path);
}

/** The running form of a source file or folder. */
export function codeFile(path: string): string {
  return packageFile(import.meta.url.endsWith(".ts") ? path : join("dist", path.replace(/\.ts$/, ".js")));
}
