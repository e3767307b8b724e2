// Replaces the built command with a bundle. Node takes longer to find and link a thousand small files than a
// prediction takes to run. The library is not bundled, so a program shares its LangGraph and zod with it.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

/** The dependencies of many files, those that must share a copy with them, and one that they use at another version. */
const INLINED = /^(@langchain\/|langsmith$|kysely$|zod$|p-queue$|@hono\/zod-openapi$)/;
const CHUNKS = "dist/src/cli/chunks";

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
await rm(CHUNKS, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/cli/main.ts", "src/eval/sweep/worker.ts"],
  external: ["onnxruntime-web", ...Object.keys(dependencies)].filter((name) => !INLINED.test(name)),
  outdir: "dist/src",
  chunkNames: "cli/chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
  metafile: true,
});

const packageOf = (path: string) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [];
const notices: string[] = [];
for (const folder of new Set(Object.keys(metafile.inputs).flatMap(packageOf))) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
  notices.push(`${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), "utf8") : ""}`);
}
await writeFile(join(CHUNKS, "LICENSES.txt"), notices.join("\n\n"));
