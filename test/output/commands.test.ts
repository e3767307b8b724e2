import { execFileSync, spawnSync } from "node:child_process";
import { linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { messageOf } from "../../src/domain/errors.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { trainSemanticIds } from "../../src/workspace/sid.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CITY, writeVisits } from "../eval/city.ts";
import { CLI } from "../support/cli.ts";
import { scratchPaths } from "../support/scratch.ts";

const at = scratchPaths();
const [visits, places, topology, log] = ["visits.csv", "places.csv", "mine.json", "run.log"].map(at);
const workspace = ["--workspace", at("open")];
const evaluating = [visits, "--topology", topology, "--places", places];
const sweeping = [...evaluating, "--vary", "memory.lessons=0,1", "--jobs", "1"];

/** Each flag that names an output, with the rest of a command line that would otherwise work, and its inputs. */
const OUTPUTS: [flag: string, rest: string[], inputs: string[]][] = [
  ["export --out", ["--overwrite"], []],
  ["import --rejects", [visits, "--places", places, "--overwrite"], [visits, places]],
  ["eval --out", [...evaluating, "--overwrite"], [visits, places, topology]],
  ["eval --fits", evaluating, [visits]],
  ["compare --html", [log, "--overwrite"], [log]],
  ["sweep --out", [...sweeping, "--overwrite"], [visits]],
  ["sweep --fits", [...sweeping, "--out", at("runs")], [visits]],
  ["sweep --html", [...sweeping, "--out", at("runs"), "--overwrite"], [visits, places, topology]],
  ["search --html", [...sweeping, "--out", at("search"), "--overwrite"], [visits]],
  ["search --out", sweeping, [visits]],
  ["search --fits", [...sweeping, "--out", at("search")], [visits]],
  ["sid export --out", ["--overwrite"], []],
  ["memory export --out", ["--overwrite"], []],
  ["data fetch --to", ["foursquare", "--url", "data:,"], []],
];

async function commandOf(name) {
  return (await import(`../../src/cli/commands/${name}.ts`)).command;
}

beforeAll(async () => {
  writeVisits(visits);
  writeFileSync(places, "place,name\ncafe-1,Corner\n");
  writeFileSync(topology, '{"name": "mine", "steps": ["markov"], "fit": false}');
  await evaluate({ files: [visits], topology: "markov" }, { out: log });
  await (await Whither.open({ workspace: at("other") })).close();
  const whither = await Whither.open({ workspace: at("open") });
  await whither.store.addVisits([CITY]);
  await whither.observe({ user: "resident-1", place: "cinema-1", at: "2024-01-15T08:00" });
  await trainSemanticIds(whither, { generator: false, idEpochs: 1 });
  await whither.close();
  symlinkSync(at("other/whither.db"), at("soft"));
  linkSync(at("other/whither.db"), at("hard"));
});

test("the table has every flag that names an output", async () => {
  const flagsOf = (command, above = "") => [
    ...command.options.map(({ long }) => `${above}${command.name()} ${long}`),
    ...command.commands.flatMap((below) => flagsOf(below, `${above}${command.name()} `)),
  ];
  const commands = await Promise.all(readdirSync("src/cli/commands").map((file) => commandOf(file.slice(0, -3))));
  const flags = commands.flatMap((one) => flagsOf(one)).filter((one) => /--(out|html|rejects|fits|to)$/.test(one));
  expect(flags.sort()).toEqual(OUTPUTS.map(([flag]) => flag).sort());
});

test.each(OUTPUTS)("%s refuses a database and the command's own inputs", async (flag, rest, inputs) => {
  const [name, ...words] = flag.split(" ");
  const command = await commandOf(name);
  for (const target of [at("open/whither.db"), at("soft"), at("hard"), ...inputs]) {
    const before = readFileSync(target);
    const running = command.parseAsync([...words, target, ...rest, ...workspace], { from: "user" });
    const message = await running.then(() => "It ran.", messageOf);
    expect(message, target).toMatch(/is a database|is one of the input files|is a file/);
    expect(readFileSync(target).equals(before), target).toBe(true);
  }
});

test("a nightly export replaces the last one, but never the file that was imported", () => {
  const exportTo = (...words) => spawnSync(process.execPath, [CLI, "export", "--out", ...words, ...workspace]);
  const [original, backup] = [readFileSync(visits, "utf8"), at("backup.csv")];
  expect(String(exportTo(visits).stderr)).toContain("--overwrite");
  expect([exportTo(backup).status, exportTo(backup).status, exportTo(backup, "--user", "typo").status]).toEqual([
    0, 0, 1,
  ]);
  expect(readFileSync(visits, "utf8")).toBe(original);
  expect(readFileSync(backup, "utf8").trim().split("\n")).toHaveLength(CITY.length + 2);
});

test("serve makes no workspace in a mistyped folder", () => {
  const args = [CLI, "serve", "--port", "0", "--workspace", at("opne")];
  expect(() => execFileSync(process.execPath, args, { stdio: "pipe", timeout: 30_000 })).toThrow(/no workspace/i);
  expect(readdirSync(at(""))).not.toContain("opne");
});
