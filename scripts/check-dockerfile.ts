// Replays the Dockerfile's steps in order, with an empty folder for each stage, and runs the demo from the last one.
// It needs no Docker, and so does not test the base images or the files' owners.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, matchesGlob, posix, relative, resolve } from "node:path";

const folder = mkdtempSync(join(tmpdir(), "whither-image-"));
const linesOf = (file: string) => readFileSync(file, "utf8").match(/^[^#\s].*$/gm)!;

/** The last pattern that matches a path, or a folder above it, decides. */
const patterns = linesOf(".dockerignore");
function isInContext(path: string): boolean {
  const parts = relative(".", path).split("/");
  const matches = (glob: string) => parts.some((_, at) => matchesGlob(parts.slice(0, at + 1).join("/"), glob));
  const last = patterns.findLast((pattern) => matches(pattern.replace(/^!/, "")));
  // The file starts by leaving everything out.
  return parts[0] === "" || (last?.startsWith("!") ?? false);
}

/** Every script runs, except that an addon which this checkout has compiled already is copied, to save minutes. */
const scriptShell = join(folder, "script-shell");
const compiled = `"${resolve("node_modules")}/$npm_package_name/build/Release"`;
const shortCut = `case "$2" in *node-gyp*) mkdir -p build && exec cp -R ${compiled} build/;; esac`;
writeFileSync(scriptShell, `#!/bin/sh\n${shortCut}\nexec sh "$@"\n`, { mode: 0o700 });
const env: NodeJS.ProcessEnv = { ...process.env, npm_config_script_shell: scriptShell };
// npm puts this checkout's tools on the path, which an image would not have.
env.PATH = env.PATH!.replace(/[^:]*node_modules\/\.bin:/g, "");

let [stage, workdir, entrypoint] = ["", "/", [] as string[]];
const inStage = (path: string, name = stage) => join(folder, name, posix.resolve(workdir, path));

function copy(words: string[]): void {
  const from = words.find((word) => word.startsWith("--from="))?.slice("--from=".length);
  const sources = words.filter((word) => !word.startsWith("--"));
  const target = sources.pop()!;
  for (const source of sources.map((path) => (from ? inStage(path, from) : path))) {
    const to = join(inStage(target), target.endsWith("/") && statSync(source).isFile() ? basename(source) : "");
    cpSync(source, to, { recursive: true, verbatimSymlinks: true, filter: from ? undefined : isInContext });
  }
}

try {
  for (const line of linesOf("Dockerfile")) {
    console.log(line);
    const [instruction, ...words] = line.split(" ");
    const rest = words.join(" ");
    if (instruction === "FROM") [stage, workdir] = [words[2] ?? "image", "/"];
    else if (instruction === "WORKDIR") {
      workdir = posix.resolve(workdir, rest);
      mkdirSync(inStage("."), { recursive: true });
    } else if (instruction === "COPY") copy(words);
    else if (instruction === "RUN") execFileSync("sh", ["-c", rest], { cwd: inStage("."), env, stdio: "inherit" });
    else if (instruction === "ENV") Object.assign(env, Object.fromEntries(words.map((word) => word.split("="))));
    else if (instruction === "ENTRYPOINT") entrypoint = JSON.parse(rest);
    else assert.match(instruction!, /^(USER|EXPOSE|CMD)$/, "This instruction cannot be replayed.");
  }
  const [program, ...args] = entrypoint.map((word) => (word.startsWith("/") ? inStage(word) : word));
  const whither = (...more: string[]) =>
    execFileSync(program!, [...args, ...more], { cwd: inStage("."), env, encoding: "utf8" });
  // The help loads every command, and so every package that one needs at its start.
  assert.match(whither("--help"), /serve/);
  assert.equal(JSON.parse(whither("demo", "--json")).data, "generated");
  console.log("The Dockerfile's steps build a command that runs the demo.");
} finally {
  rmSync(folder, { recursive: true });
}
