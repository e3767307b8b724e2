// Installs the project in an empty folder, runs its demo, its MCP server and Studio, type-checks the manual's programs and runs
// the README's.
// Usage: npm run test:package [-- pack|git [FILE...]]. It installs from `npm pack`, or from the last commit by a git URL.
// It also imports any files of visits, and predicts from them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { blocksOf, PAGES } from "../test/support/manual.ts";
import { checkStudio } from "./check-studio.ts";

const folder = mkdtempSync(join(tmpdir(), "whither-package-"));
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

function packed(): string {
  run(".", "npm", "pack", "--silent", "--pack-destination", folder);
  return `./${readdirSync(folder)[0]}`;
}

const [from, ...files] = process.argv.slice(2);
const source = from === "git" ? `git+${pathToFileURL(".")}` : packed();
if (source.endsWith(".tgz")) {
  run(".", "npx", "publint", "--strict", join(folder, source));
  run(".", "npx", "attw", "--profile", "esm-only", join(folder, source));
}
const { allowScripts } = JSON.parse(readFileSync("package.json", "utf8"));
writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", allowScripts }));
run(folder, "npm", "install", source, "@types/node@20");

const demo = JSON.parse(run(folder, "npx", "--no", "--", "whither", "demo", "--json"));
assert.equal(demo.before.steps.at(-1).agent, "reflector");

if (files.length > 0) {
  const whither = (...args: string[]) =>
    JSON.parse(run(folder, "npx", "--no", "--", "whither", ...args, "--workspace", "real", "--json"));
  const { imported } = whither("import", ...files.map((file) => resolve(file)));
  assert.ok(whither("predict", "--user", "a newcomer").places.length > 0);
  console.log(`It imported ${imported} visits, and predicts from them.`);
}

const client = new Client({ name: "check-package", version: "1" });
const args = ["--no", "--", "whither", "mcp", "--user", "ada"];
writeFileSync(
  join(folder, "ada.csv"),
  "user,place,time\nada,library,2024-01-08T09:00Z\nada,library,2024-01-09T09:00Z\n",
);
run(folder, "npx", "--no", "--", "whither", "import", "ada.csv");
await client.connect(new StdioClientTransport({ command: "npx", args, cwd: folder }));
const { structuredContent } = await client.callTool({ name: "predict", arguments: { at: "2024-01-10T09:00Z" } });
await client.close();
assert.match(JSON.stringify(structuredContent), /"places":\[\{"id":"library"/);

const programs = PAGES.flatMap((page) => blocksOf(page, "ts"))
  .filter((block) => block.startsWith("import "))
  .concat(readFileSync("test/agents/contract.types.ts", "utf8"))
  .map((program, at) => {
    writeFileSync(join(folder, `program-${at}.ts`), program);
    return `program-${at}.ts`;
  });
const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--skipLibCheck"];
execFileSync(resolve("node_modules/.bin/tsc"), [...options, ...programs], { cwd: folder, stdio: "inherit" });
assert.match(run(folder, process.execPath, "program-0.js"), /location-selector[\s\S]*Restaurant/);

await checkStudio(folder, "ada");

rmSync(folder, { recursive: true });
console.log(
  `Installed from ${source}, the demo, the MCP server, Studio and the README's program run on Node ${process.versions.node}.`,
);
