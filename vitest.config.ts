import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** Tests that need more than Node run only in their own mode. */
const MODES: Record<string, string> = {
  postgres: "test/**/*.pg.test.ts",
  browser: "test/**/*.browser.test.ts",
};

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "whither/studio": source("src/studio.ts"), whither: source("src/index.ts") } },
  test: {
    include: [MODES[mode] ?? "test/**/*.test.ts"],
    exclude: mode in MODES ? [] : Object.values(MODES),
    globalSetup: "test/support/cli.ts",
    // Vitest would keep a core for itself, which halves a machine of two.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
