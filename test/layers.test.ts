import { expect, test } from "vitest";
import { faultsIn } from "../scripts/check-layers.ts";

test.each([
  ["agents/a.ts", 'import { History } from "../src/history/history.ts";'],
  ["prompts/a.ts", 'import { readFile } from "node:fs/promises";'],
  ["graphs/a.ts", 'const workspace = await import("../src/workspace/whither.ts");'],
  ["src/domain/a.ts", 'export type { Store } from "../store/store.ts";'],
  ["src/elsewhere/a.ts", ""],
])("%s is at fault in: %s", (path, source) => {
  expect(faultsIn(path, source)).toHaveLength(1);
});

test("a layer may import those before it", () => {
  expect(faultsIn("src/workspace/a.ts", 'import "../store/open.ts"; import "node:fs";')).toEqual([]);
});
