import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDevServer } from "../test/support/dev-server.ts";

/** Opens Studio from a folder where the package is installed, and whose workspace holds `user`. */
export async function checkStudio(folder: string, user: string): Promise<void> {
  const cli = [join(folder, "node_modules/whither/dist/src/cli/main.js")];
  const refusal = spawnSync(process.execPath, [...cli, "studio", "--no-browser"], {
    cwd: folder,
    encoding: "utf8",
    timeout: 60_000,
  });
  const [, advice] = /Install it with: npm (.*)/.exec(refusal.stderr) ?? assert.fail(refusal.stderr);
  assert.equal(spawnSync("npm", advice!.split(" "), { cwd: folder, stdio: "inherit" }).status, 0);

  const topology =
    'import { defineTopology } from "whither";\nexport default defineTopology({ name: "mine", extends: "full" });';
  writeFileSync(join(folder, "mine.ts"), topology);
  const { client, close } = await startDevServer(folder, "", { cli, args: ["--topology", "mine.ts"] });
  try {
    const result = JSON.stringify(await client.runs.wait(null, "mine", { input: { user } }));
    assert.match(result, /"topology":"mine".*"places":\[\{/);
  } finally {
    assert.equal(await close(), 0);
  }
}
