// Installs the packed project in an empty folder, runs its demo, and compiles and runs the README's program there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const folder = mkdtempSync(join(tmpdir(), "whither-package-"));
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

run(".", "npm", "pack", "--silent", "--pack-destination", folder);
const [tarball] = readdirSync(folder);
const { allowScripts } = JSON.parse(readFileSync("package.json", "utf8"));
writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", allowScripts }));
run(folder, "npm", "install", `./${tarball}`, "@types/node@20");

const demo = JSON.parse(run(folder, "npx", "--no", "--", "whither", "demo", "--json"));
assert.equal(demo.before.steps.at(-1).agent, "reflector");

const [, program] = /```ts\n(.*?)```/s.exec(readFileSync("README.md", "utf8"))!;
writeFileSync(join(folder, "program.ts"), program!);
const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--skipLibCheck"];
process.stdout.write(run(folder, resolve("node_modules/.bin/tsc"), ...options, "program.ts"));
assert.match(run(folder, process.execPath, "program.js"), /location-selector[\s\S]*Restaurant/);

rmSync(folder, { recursive: true });
console.log(`The packed install runs the demo and the README's program on Node ${process.versions.node}.`);
