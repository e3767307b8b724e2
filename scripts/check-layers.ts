import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";

/** A file may import from its own layer and from those before it. */
const LAYERS = [
  ["src/collections/", "src/runtime/", "src/domain/"],
  ["src/tracing/", "src/output/"],
  ["src/history/", "src/store/", "src/import/", "src/export/", "src/datasets/"],
  ["src/ranker/", "src/notes/", "src/sid/", "src/chat/", "memory/", "prompts/"],
  ["agents/"],
  ["graphs/"],
  ["src/workspace/", "src/fit/", "src/forecast/"],
  ["src/eval/"],
  ["src/queue/"],
  ["src/cli/", "src/server/", "src/web/", "src/mcp/", "src/studio/", "src/studio.ts", "src/index.ts"],
];

/** What decides a prediction can reach stored data only through the view that it is given. */
const SEALED = ["agents/", "graphs/", "prompts/", "src/ranker/", "src/notes/", "src/sid/"];
const WAYS_ROUND = ["src/history/", "src/store/", "src/import/", "src/export/", "src/datasets/", "node:fs", "fs"];

const isUnder = (path: string, prefixes: string[]) =>
  prefixes.some((prefix) => path === prefix || path.startsWith(prefix.replace(/\/?$/, "/")));
const layerOf = (path: string) => LAYERS.findIndex((prefixes) => isUnder(path, prefixes));

/** The imports in one file that run the wrong way. */
export function faultsIn(path: string, source: string): string[] {
  if (layerOf(path) < 0) return [`${path} is in no layer`];
  return ts.preProcessFile(source).importedFiles.flatMap(({ fileName }) => {
    const target = fileName.startsWith(".") ? posix.join(posix.dirname(path), fileName) : fileName;
    const isWrong = layerOf(target) > layerOf(path) || (isUnder(path, SEALED) && isUnder(target, WAYS_ROUND));
    return isWrong ? [`${path} must not import ${target}`] : [];
  });
}

if (import.meta.url === pathToFileURL(process.argv[1]!).href) {
  const paths = ["agents", "graphs", "memory", "prompts", "src"]
    .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => `${root}/${name}`))
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => /\.tsx?$/.test(path));
  const faults = paths.flatMap((path) => faultsIn(path, readFileSync(path, "utf8")));
  console.log(faults.length > 0 ? faults.join("\n") : `Imports run one way in ${paths.length} files.`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
