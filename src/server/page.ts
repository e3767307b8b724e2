import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { packageFile } from "../runtime/package-files.ts";
import type { App } from "./context.ts";
import { Refusal } from "./errors.ts";

/** Where `npm run build` puts the page. */
export const PAGE_FOLDER = packageFile("dist/web");

/** The page asks for these only after its reader has agreed to it. */
export const DEFAULT_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";

const FILES = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/main.css": ["main.css", "text/css"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
} as const;

/** The browser then refuses to run inline script, and to contact any host but this one and the tile server. */
function policyFor(tiles: string): string {
  const tileOrigin = tiles.split("/", 3).join("/").replace("{s}", "*");
  return `default-src 'self'; img-src 'self' data: ${tileOrigin}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;
}

/** The page's files. They hold no data, so they need no token. */
export function addPageRoutes(app: App, folder: string, tiles: string): void {
  for (const [path, [file, type]] of Object.entries(FILES)) {
    app.get(path, async (c) => {
      const text = await readFile(join(folder, file), "utf8").catch(() => {
        throw new Refusal("not-found", "The page has not been built.", "Run `npm run build`.");
      });
      return c.body(text, 200, {
        "Content-Type": `${type}; charset=utf-8`,
        "Content-Security-Policy": policyFor(tiles),
      });
    });
  }
}
