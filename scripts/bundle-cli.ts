// Replaces the built command with a bundle. Node takes longer to find several hundred small files than a prediction
// takes to run, and most of them are ours or the query builder's. Every other dependency stays outside.
import { copyFile, readFile, rm } from "node:fs/promises";
import { build } from "esbuild";

const INLINED = "kysely";
const CHUNKS = "dist/src/cli/chunks";

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
await rm(CHUNKS, { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts", "src/eval/sweep/worker.ts"],
  external: Object.keys(dependencies).filter((name) => name !== INLINED),
  outdir: "dist/src",
  chunkNames: "cli/chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
});
await copyFile(`node_modules/${INLINED}/LICENSE`, `${CHUNKS}/LICENSE.${INLINED}.txt`);
