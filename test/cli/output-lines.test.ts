import { spawn } from "node:child_process";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { outputLines } from "../../src/cli/output-lines.ts";

const printing = (text) => spawn(process.execPath, ["-e", `process.stdout.write(${text})`]);

async function all(lines) {
  const read = [];
  for await (const line of lines) read.push(line);
  return read;
}

test.each([1, 5000])("keeps all %i lines of a child that ended before the first was asked for", async (count) => {
  const child = printing(`"answer\\n".repeat(${count})`);
  const lines = outputLines(child);
  await once(child, "exit");
  await setImmediate();
  expect(await all(lines)).toEqual(Array(count).fill("answer"));
});

test("joins characters across chunks, splits only at a line feed, and drops a half line", async () => {
  const lines = outputLines(printing(`"駅".repeat(100_000) + "\\na\\u2028b\\nhalf"`));
  expect(await all(lines)).toEqual(["駅".repeat(100_000), "a\u2028b"]);
});
