import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);
const ROOT = dirname(require.resolve("whither/package.json"));

/** The installed version of this package, or of one that it depends on. */
export function versionOf(name: string): string {
  return require(`${name}/package.json`).version;
}

/** A file of this package, found the same way from the source, the library's build and the command's bundle. */
export function packageFile(path: string): string {
  return join(ROOT, path);
}

/** The running form of a source file or folder. */
export function codeFile(path: string): string {
  return packageFile(import.meta.url.endsWith(".ts") ? path : join("dist", path.replace(/\.ts$/, ".js")));
}
