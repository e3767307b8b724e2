// Bundles the page, with Leaflet, into dist/web or the folder given: tsx scripts/build-web.ts [FOLDER]
import { copyFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { PAGE_FOLDER } from "../src/server/page.ts";

const outdir = process.argv[2] ?? PAGE_FOLDER;
await build({
  absWorkingDir: fileURLToPath(new URL("../src/web", import.meta.url)),
  entryPoints: ["index.html", "icon.svg", "main.ts", "main.css"],
  loader: { ".html": "copy", ".svg": "copy", ".png": "dataurl" },
  external: ["#default#VML"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  outdir,
});
await copyFile(createRequire(import.meta.url).resolve("leaflet/LICENSE"), join(outdir, "LICENSE.leaflet.txt"));
