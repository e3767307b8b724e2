import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { Whither } from "../../src/workspace/whither.ts";
import { CITY } from "../eval/city.ts";
import { CLI } from "../support/cli.ts";
import { scratchPaths } from "../support/scratch.ts";

const pathOf = scratchPaths();
const workspace = pathOf("workspace");
const ask = ["predict", "--user", "resident-1", "--at", "2024-01-15T12:30"];

function whither(...args) {
  const env = { PATH: process.env.PATH, WHITHER_WORKSPACE: workspace };
  return new Promise((resolve) =>
    execFile(process.execPath, [CLI, ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

beforeAll(async () => {
  const opened = await Whither.open({ workspace });
  await opened.store.addVisits([CITY]);
  await opened.close();
});

test("the demo says that its city is generated, and shows a note missed, learned and understood", async () => {
  const { stdout, stderr } = await whither("demo");
  expect(stdout).toMatch(/generated city.*not understood.*A miss.*note lesson.*is like "Water Gertrude"/s);
  expect(stderr).toMatch(/profiler[\s\S]*reflector/);
  const [, unaided, aided] = /([\d.]+)% from the visits alone, and ([\d.]+)% with the lesson/.exec(stdout);
  expect([Number(unaided) < 20, Number(aided) > 50]).toEqual([true, true]);
});

test("--version gives the package's", async () => {
  expect((await whither("--version")).stdout.trim()).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
});

test("a batch answers in input order, as single predictions do, with the trace apart on stderr", async () => {
  const queries = [
    { user: "resident-2" },
    { user: "resident-1", at: "2024-01-15T12:30", place: "ignored" },
    { user: 7 },
  ];
  writeFileSync(pathOf("batch"), `\uFEFF${queries.map((query) => JSON.stringify(query)).join("\r\n\r\n")}`);
  const lines = (await whither("predict", "--batch", pathOf("batch"), "--top", "3")).stdout
    .trim()
    .split("\n")
    .map(JSON.parse);
  const single = await whither(...ask, "--top", "3", "--trace", "--json");
  expect(lines.map(({ user }) => user)).toEqual(["resident-2", "resident-1", "7"]);
  expect(JSON.parse(single.stdout).places).toEqual(lines[1].places);
  expect(single.stderr).toContain("● activity-planner");

  writeFileSync(pathOf("list"), JSON.stringify(queries, null, 2));
  const listed = (await whither("predict", "--batch", pathOf("list"), "--top", "3")).stdout.trim().split("\n");
  expect(listed.map((line) => JSON.parse(line).places)).toEqual(lines.map(({ places }) => places));
});

test("a batch shared among processes gives the answers of one, in order", async () => {
  const queries = CITY.slice(-20).map(({ user, atMs }) => ({ user, at: new Date(atMs), top: 3 }));
  writeFileSync(
    pathOf("long"),
    [{ user: "line\u2028break" }, ...queries, { user: "a\u2028b" }].map((query) => JSON.stringify(query)).join("\n"),
  );
  async function answers(jobs) {
    const { code, stdout, stderr } = await whither(
      "predict",
      "--batch",
      pathOf("long"),
      "--topology",
      "zhmf",
      "--jobs",
      jobs,
    );
    expect(code, stderr).toBe(0);
    return stdout
      .trim()
      .split("\n")
      .map((line) => ({ ...JSON.parse(line), id: null }));
  }
  const shared = await answers("4");
  expect(shared).toHaveLength(22);
  expect(shared).toEqual(await answers("1"));
});

test("a run pauses in one process and takes an edited intention in another", async () => {
  expect((await whither(...ask, "--id", "mine", "--pause-after", "intention")).stdout).toContain("--resume mine");
  const intention = JSON.stringify({ categories: [{ category: "Park", probability: 1 }] });
  const { stdout } = await whither("predict", "--resume", "mine", "--intention", intention, "--json");
  expect(JSON.parse(stdout).places[0].category).toBe("Park");
});

test("an export over a file that anyone could read is for its owner alone", async () => {
  writeFileSync(pathOf("visits.csv"), "old", { mode: 0o644 });
  await whither("export", "--out", pathOf("visits.csv"), "--overwrite");
  expect(readFileSync(pathOf("visits.csv"), "utf8")).toBe((await whither("export")).stdout);
  expect(statSync(pathOf("visits.csv")).mode & 0o777).toBe(0o600);
});

test("a place's name cannot restyle the terminal", async () => {
  const visit = ["--user", "resident-3", "--place", "odd", "--at", "2024-01-20T12:30", "--name", "\u001b[31mRed"];
  const { stdout } = await whither("observe", ...visit);
  expect([stdout.includes("[31mRed"), stdout.includes("\u001b")]).toEqual([true, false]);
});

writeFileSync(pathOf("broken"), '{"user": "a"}\n{"user": "a", "at": "noon"}\n');
writeFileSync(pathOf("latin"), '{"user": "Zoë"}', "latin1");
writeFileSync(pathOf("latin.json"), '{"name": "x", "description": "Zoë", "extends": "full"}', "latin1");
writeFileSync(
  pathOf("misnamed"),
  '{"user": "a", "at": null, "time": 1}\n{"user": "a", "Timestamp": "2024-01-09T10:00"}',
);
const inline = (fields) => JSON.stringify({ user: "a", recent: [{ place: "p", at: "2024-01-09T10:00", ...fields }] });
writeFileSync(pathOf("half"), `${inline({})}\n${inline({ lat: 1 })}`);
writeFileSync(pathOf("other"), `${inline({})}\n${inline({ user: "b" })}`);
test.each([
  [["predict", "--batch", pathOf("misnamed")], /line 2, has "Timestamp" and no "at"/],
  [["predict", "--batch", pathOf("half")], /line 2.*"recent.0.lon": give both/],
  [["predict", "--batch", pathOf("other")], /line 2.*another user/],
  [["predict", "--batch", pathOf("latin")], /latin is not in UTF-8/],
  [[...ask, "--topology", pathOf("latin.json")], /latin.json.*utf-8/],
  [["sweep", "--runs", pathOf("latin.json"), "--out", pathOf("absent")], /latin.json.*utf-8/],
  [[...ask, "--topology", "nonesuch"], /nonesuch.*full/],
  [["predict", "--batch", pathOf("broken")], /broken, line 2.*"at"/],
  [[...ask, "--workspace", pathOf("absent")], /absent.*import/],
])("%j fails with the cause and no stack", async (args, message) => {
  const { code, stdout, stderr } = await whither(...args);
  expect([code, stdout, existsSync(pathOf("absent"))]).toEqual([1, "", false]);
  expect(stderr).toMatch(message);
  expect(stderr.trim().split("\n")).toHaveLength(1);
});
