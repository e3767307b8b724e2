import { expect, test } from "vitest";
import { faultsIn } from "../scripts/check-layers.ts";

test.each([
  ["agents/a.ts", 'import { History } from "../src/data/history/history.ts";'],
  ["prompts/a.ts", 'import { readFile } from "node:fs/promises";'],
  ["graphs/a.ts", 'const engine = await import("../src/engine/whither.ts");'],
  ["src/core/a.ts", 'export type { Store } from "../data/store/store.ts";'],
  ["src/elsewhere/a.ts", ""],
])("%s is at fault in: %s", (path, source) => {
  expect(faultsIn(path, source)).toHaveLength(1);
});

test("a layer may import those before it", () => {
  expect(faultsIn("src/engine/a.ts", 'import "../data/store/open.ts"; import "node:fs";')).toEqual([]);
});
