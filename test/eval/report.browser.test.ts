import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { compareFiles } from "../../src/cli/comparison-options.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { launchBrowser } from "../support/browser.ts";
import { scratchPaths } from "../support/scratch.ts";
import { CITY, casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const MARKUP = '</script><i id="injected">';

test("the report draws its plots, browses differing cases, keeps names as text and loads nothing", async () => {
  const files = [
    writeVisits(
      path("city.csv"),
      CITY.map((visit) => ({ ...visit, name: `${MARKUP}${visit.name}` })),
    ),
  ];
  const logs = ["markov", "nearest", "time-aware"].map(path);
  await evaluate({ files, topology: { name: MARKUP, extends: "markov" } }, { out: logs[0] });
  await evaluate({ files, topology: "nearest" }, { out: logs[1] });
  await evaluate({ files, topology: "time-aware" }, { out: logs[2] });
  await compareFiles(logs, { html: path("report.html") });

  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    const heard: string[] = [];
    page.on("request", (request) => heard.push(request.url()));
    page.on("pageerror", (error) => heard.push(error.message));
    page.on("console", (message) => heard.push(message.text()));
    const url = pathToFileURL(path("report.html")).href;
    await page.goto(url);

    expect(await page.locator("svg").count()).toBe(5);
    expect(await page.getByRole("img", { name: "Accuracy by k" }).locator("polyline").count()).toBe(3);
    expect(await page.locator("tbody td").first().textContent()).toBe(MARKUP);
    const rows = page.locator("#cases tr");
    expect(await rows.count()).toBe(25);
    await page.getByRole("button", { name: "Show more" }).click();
    expect(await rows.count()).toBeGreaterThan(25);

    const [first, , third] = logs.map(casesIn);
    const onlyThird = third!.filter(({ rank }, at) => rank === 1 && first![at]!.rank !== 1);
    await page.getByLabel("Run B").selectOption("time-aware");
    await page.getByLabel("Show").selectOption("only B is right");
    expect(await page.locator("#count").textContent()).toBe(`${onlyThird.length} of ${first!.length} cases`);
    await page.getByLabel("Find").fill(onlyThird[0]!.at.slice(0, 16).replace("T", " "));
    expect(await rows.first().locator("td").nth(2).textContent()).toContain(onlyThird[0]!.labels.actual);

    expect(await page.locator("#injected").count()).toBe(0);
    expect(heard).toEqual([url]);
  } finally {
    await browser.close();
  }
});
