import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** Tests that need more than Node run only in their own mode. */
const MODES: Record<string, string> = {
  postgres: "test/**/*.pg.test.ts",
  browser: "test/**/*.browser.test.ts",
};

/** These replace modules or settings that libraries keep. The others share a process, and so load and warm up once. */
const ISOLATED = [
  "test/agents/contract.test.ts",
  "test/chat/{client,providers,sentence-model,tracing}.test.ts",
  "test/workspace/{no-future,privacy}.test.ts",
];

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig(({ mode }) => {
  const project = (name: string, include: string[], exclude?: string[]) => ({
    resolve: { alias: { "whither/studio": source("src/studio.ts"), whither: source("src/index.ts") } },
    test: { name, include, exclude, isolate: name !== "shared", testTimeout: 120_000, hookTimeout: 120_000 },
  });
  const usual = [
    project("shared", ["test/**/*.test.ts"], [...ISOLATED, ...Object.values(MODES)]),
    project("isolated", ISOLATED),
  ];
  return {
    test: {
      projects: mode in MODES ? [project(mode, [MODES[mode]!])] : usual,
      globalSetup: "test/support/cli.ts",
      // Vitest would keep a core for itself, which halves a machine of two.
      maxWorkers: "100%",
    },
  };
});
