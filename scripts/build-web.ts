// Bundles the page, with Preact and Leaflet, into dist/web or the folder given: tsx scripts/build-web.ts [FOLDER]
import { copyFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { PAGE_FOLDER } from "../src/server/page.ts";

const outdir = process.argv[2] ?? PAGE_FOLDER;
await build({
  absWorkingDir: fileURLToPath(new URL("../src/web", import.meta.url)),
  entryPoints: ["index.html", "icon.svg", "main.tsx", "main.css"],
  loader: { ".html": "copy", ".svg": "copy", ".png": "dataurl" },
  external: ["#default#VML"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  outdir,
});
for (const name of ["leaflet", "preact"]) {
  const folder = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  await copyFile(join(folder, "LICENSE"), join(outdir, `LICENSE.${name}.txt`));
}
