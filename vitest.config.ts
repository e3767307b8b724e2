import { defineConfig } from "vitest/config";

/** Tests that need a PostgreSQL server run only in that mode. */
const POSTGRES = "test/**/*.pg.test.ts";

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "postgres" ? POSTGRES : "test/**/*.test.ts"],
    exclude: mode === "postgres" ? [] : [POSTGRES, "test/live/**"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
