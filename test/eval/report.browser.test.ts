import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { compareFiles } from "../../src/cli/comparison-options.ts";
import { formatCount } from "../../src/domain/wording.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { search } from "../../src/eval/search/search.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { launchBrowser } from "../support/browser.ts";
import { scratchPaths } from "../support/scratch.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { CITY, casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const MARKUP = '</title></script>"><i id="injected">';
const LONG = `a sweep's long name ${"options.of.some.depth=".repeat(4)}last`;
const visits = CITY.map((visit) => ({ ...visit, offsetMin: 540, name: `${MARKUP}${visit.name}` }));
const files = [writeVisits(path("city.csv"), visits)];
const logs = ["markov", "nearest", "time-aware"].map(path);
await evaluate({ files, topology: { name: MARKUP, extends: "markov" } }, { out: logs[0] });
await evaluate({ files, topology: { name: LONG, extends: "nearest" } }, { out: logs[1] });
await evaluate({ files, topology: "time-aware" }, { out: logs[2] });
const browser = await launchBrowser();
afterAll(() => browser.close());

async function opened(paths: string[], flags = {}, device = {}) {
  await compareFiles(paths, { html: path("report.html"), ...flags });
  const page = await browser.newPage(device);
  const heard: string[] = [];
  page.on("request", (request) => heard.push(request.url()));
  page.on("pageerror", (error) => heard.push(error.message));
  page.on("console", (message) => heard.push(message.text()));
  await page.goto(pathToFileURL(path("report.html")).href);
  return { page, heard };
}

test("the report draws its plots, says what it read, keeps names whole and as text, and loads nothing", async () => {
  const { page, heard } = await opened([logs[2]!, logs[0]!, logs[1]!]);
  expect(await page.locator("svg").count()).toBe(5);
  expect(await page.getByRole("img", { name: "Accuracy by k" }).locator("[aria-label=line] path").count()).toBe(3);
  const labels = page.getByRole("img", { name: "Acc@1 against" }).locator("[aria-label=text] text");
  const unspaced = (text: string) => text.replaceAll(" ", "");
  expect((await labels.allTextContents()).map(unspaced)).toEqual([`2. ${MARKUP}`, `3. ${LONG}`].map(unspaced));
  expect(await page.locator("p").first().textContent()).toMatch(
    new RegExp(`Read ${CITY.length} visits by 10 users to \\d+ places, from 2024-01-01 to 2024-01-1`),
  );
  expect(await page.locator("#injected").count()).toBe(0);
  expect(heard).toEqual([page.url()]);
});

test("--paired chooses the differences that are listed and plotted", async () => {
  const { page } = await opened(logs, { paired: ["ndcg5"] });
  expect(await page.getByRole("img", { name: "against </title>" }).count()).toBe(1);
  expect(await page.getByRole("img", { name: "NDCG@5 against" }).count()).toBe(1);
  expect((await page.locator("thead").first().locator("th").allTextContents()).join()).toMatch(
    /Acc@10,NDCG@5,Difference,MRR@20$/,
  );
});

test("cases show local time and the runs' names, and are found by any part of a place", async () => {
  const { page } = await opened(logs);
  const rows = page.locator("#cases tr");
  expect(await rows.count()).toBe(25);
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await rows.count()).toBeGreaterThan(25);

  const [first, , third] = logs.map(casesIn);
  const onlyThird = third!.filter(({ rank }, at) => rank === 1 && first![at]!.rank !== 1);
  await page.locator("[name=second]").selectOption("time-aware");
  await page.getByLabel("Show").selectOption("only time-aware is right");
  expect(await page.locator("#count").textContent()).toBe(`${onlyThird.length} of ${first!.length} cases`);
  expect((await page.locator(".cases th").allTextContents()).slice(3)).toEqual([MARKUP, "time-aware"]);

  const { at, user, actual, category, labels } = onlyThird[0]!;
  const local = new Date(Date.parse(at) + 9 * 3_600_000).toISOString().slice(0, 16).replace("T", " ");
  for (const words of [actual, category!.toUpperCase(), labels.actual.slice(-5)]) {
    await page.getByLabel("Find").fill(`${words} ${user} ${local}`);
    expect(await rows.first().textContent()).toContain(`${local} local`);
  }
  await page.getByLabel("Find").fill("nowhere");
  expect(await rows.count()).toBe(0);
});

test("on a phone nothing is wider than the screen, and the plots' text keeps its size", async () => {
  const { page } = await opened(logs, {}, { viewport: { width: 390, height: 800 }, isMobile: true });
  expect(await page.evaluate("[innerWidth, document.documentElement.scrollWidth]")).toEqual([390, 390]);
  expect((await page.locator("[aria-label='x-axis label'] text").first().boundingBox())!.height).toBeGreaterThan(11);
});

test("a chat model's tokens, cost, fallbacks and transcripts are those that its server saw", async () => {
  const answer = scriptedModel();
  const server = await startScriptedServer((request) => (request.index === 0 ? "no" : answer(request)));
  const prices = { scripted: { input: 100, output: 100 } };
  const models = { model: "scripted", baseUrl: server.url, repairs: 0, streamTokens: false, prices };
  const settings = { files, topology: "zhmf", fit: false, limit: 10, memory: "off" };
  await evaluate({ ...settings, models, transcripts: true }, { out: path("chat") }).finally(() => server.close());
  await evaluate(settings, { out: path("local") });

  const { page } = await opened([path("local"), path("chat")]);
  const cells = page.getByRole("region", { name: "Chat models" }).locator("tbody tr").nth(1).locator("td");
  const { tokens } = server;
  expect((await cells.allTextContents()).slice(1)).toEqual([
    ...["scripted", "100.0%", "10.0%", "0.0%", formatCount(tokens), formatCount(Math.round(tokens / 10))],
    `$${(tokens / 1e4).toFixed(tokens < 1e4 ? 4 : 2)}`,
  ]);
  const cost = page.getByRole("img", { name: "Cost against accuracy" });
  expect(await cost.locator("title").last().textContent()).toContain(`at ${(tokens / 10).toFixed(1)} tokens a case`);

  await page.getByLabel("Show").selectOption("all cases");
  expect(await page.locator("#cases td:nth-child(4) details").count()).toBe(0);
  for (const summary of await page.locator("#cases td:nth-child(5) summary").all()) await summary.click();
  const transcripts = await page.locator("#cases pre").allInnerTexts();
  expect(transcripts.filter((text) => text.includes("fell back"))).toHaveLength(1);
  expect(transcripts.join().match(/prompt "\w+" to scripted/g)).toHaveLength(server.requests.length);
  expect(await page.locator("#injected").count()).toBe(0);
});

test("a search's report gives its verdict, and marks the frontier of accuracy against cost", async () => {
  const twice = { name: MARKUP, steps: ["popular", "time-aware"], fit: false };
  const dimension = [...dimensionOf("topology=nearest"), { name: MARKUP, topology: twice }];
  const found = await search({ files, topology: "nearest" }, [dimension], { out: path("found"), jobs: 1 });
  const page = await browser.newPage();
  await page.goto(pathToFileURL(found.report).href);
  expect(await page.locator(".verdict").textContent()).toContain(MARKUP);
  const frontier = page.getByRole("img", { name: "Accuracy against cost" }).locator("[aria-label=line] path");
  expect(await frontier.getAttribute("d")).toMatch(/^M[\d.,]+L[\d.,]+$/);
  expect(await page.locator("#injected").count()).toBe(0);
});
