import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { serve } from "../../src/server/serve.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { clientOf, LUNCH, openCity } from "../server/harness.ts";
import { launchBrowser } from "../support/browser.ts";
import { scratchPaths } from "../support/scratch.ts";

export const MARKUP = `<img src=x onerror="document.title='ran'"><b>Joe's</b>`;
export const LAPTOP = { viewport: { width: 1366, height: 650 } };
export const PHONE = { viewport: { width: 360, height: 700 } };

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const folder = scratchPaths()("page");
let browser: Browser;

beforeAll(async () => {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build-web.ts", folder]);
  browser = await launchBrowser();
});
afterAll(() => browser.close());

export const idsIn = ({ places }) => places.map(({ id }) => id);

/** A visit for `openPage`, at a time with its offset. */
export function visit(at: string, place: string, details = {}) {
  const offsetMin = (Date.parse(`${at.slice(0, 19)}Z`) - Date.parse(at)) / 60_000;
  const unknown = { trip: null, lat: null, lon: null, category: null, name: null };
  return { user: "me", place, atMs: Date.parse(at), offsetMin, ...unknown, ...details };
}

async function openVisits(visits) {
  const whither = await Whither.open({ workspace: ":memory:" });
  onTestFinished(() => whither.close());
  await whither.store.addVisits([visits]);
  return whither;
}

/**
 * The page, on a server of its own that holds `visits` or else a small generated city. The test fails on any error in
 * the page, and on any request to a host other than that server and `settings.tiles`.
 */
export async function openPage({
  settings = {},
  workspace = {},
  visits,
  view = {},
  opening = LUNCH,
  waits = true,
} = {}) {
  const whither = await (visits ? openVisits(visits) : openCity(workspace));
  const server = await serve(whither, { port: 0, token: false, ...settings, page: { folder, ...settings.page } });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...view });
  page.setDefaultTimeout(20_000);
  const problems = [];
  const hosts = [server.url, settings.tiles ?? server.url].map((url) => new URL(url).host);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => /Content Security/.test(message.text()) && problems.push(message.text()));
  await page.route(
    ({ host }) => !hosts.includes(host),
    (route) => problems.push(route.request().url()) && route.abort(),
  );
  onTestFinished(async () => {
    await page.close();
    await server.close(0);
    expect(problems).toEqual([]);
  });

  const settled = () => page.waitForSelector('body[aria-busy="false"]');
  const texts = (selector) => page.locator(selector).allTextContents();
  const link = (fields) => `${server.url}/#${typeof fields === "string" ? fields : new URLSearchParams(fields)}`;
  await page.goto(link(opening));
  if (waits) await settled();
  return {
    ...clientOf(server.url),
    whither,
    server,
    page,
    settled,
    texts,
    text: async (selector) => (await texts(selector)).join("\n"),
    address: () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1))),
    listed: (side = "own") =>
      page.locator(`.ranking.${side} .place`).evaluateAll((rows) => rows.map((row) => row.dataset.place)),
    isAllText: async () => (await page.locator("img[src=x], b b").count()) === 0,
    /** As when an address is pasted into the open tab. */
    async paste(fields) {
      await page.goto(link(fields));
      await settled();
    },
    async press(name) {
      await page.getByRole("button", { name, exact: true }).first().click();
      await settled();
    },
    /** What axe finds that is serious or worse. */
    async barriers() {
      await page.evaluate(AXE);
      const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
      return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    },
  };
}

/** Opens the dialog, and gives one category all the weight. */
export async function intend({ page, press }, category) {
  await press("Edit the intention");
  for (const slider of await page.locator(".slider:not(.apart) input").all()) await slider.fill("0");
  await page.fill("#category", category);
  await press("Run again");
}
