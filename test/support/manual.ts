import { readdirSync, readFileSync } from "node:fs";

export const PAGES = [
  "README.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

/** A page's code blocks in one language, with continued lines joined. */
export function blocksOf(page: string, language: string): string[] {
  return [...readFileSync(page, "utf8").matchAll(/```(\w+)\n(.*?)```/gs)].flatMap(([, kind, text]) =>
    kind === language ? text!.replaceAll("\\\n", "") : [],
  );
}
