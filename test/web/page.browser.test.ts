import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { full } from "../../graphs/topologies/full.ts";
import { defineTopology } from "../../graphs/topology.ts";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { forecast } from "../../src/forecast/forecast.ts";
import { LUNCH, startServer } from "../server/harness.ts";
import { launchBrowser } from "../support/browser.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const MARKUP = `<img src=x onerror="document.title='ran'"><b>Joe's</b>`;
const folder = mkdtempSync(join(tmpdir(), "whither-page-"));
let browser: Browser;

beforeAll(async () => {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build-web.ts", folder]);
  browser = await launchBrowser();
});
afterAll(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** The page on a server of its own. Any error in it, and any request to another host, is noted. */
async function openPage({ settings = {}, workspace = {}, view = {}, opening = LUNCH } = {}) {
  const server = await startServer({ page: { folder }, ...settings }, workspace);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...view });
  onTestFinished(() => page.close());
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => /Content Security/.test(message.text()) && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || problems.push(request.url()));
  await page.goto(`${server.url}/#${new URLSearchParams(opening)}`);
  const settled = () => page.waitForSelector('body[aria-busy="false"]');
  const texts = (selector) => page.locator(selector).allTextContents();
  const listed = (side = "own") =>
    page.locator(`.ranking.${side} .place`).evaluateAll((rows) => rows.map((row) => row.dataset.place));
  const isAllText = async () => (await page.locator("main img[src=x], main b b").count()) === 0;
  return { ...server, page, problems, settled, texts, listed, isAllText };
}

const idsIn = ({ places }) => places.map(({ id }) => id);

it("takes a person through the whole journey, with a place named in markup", async () => {
  const { page, whither, get, problems, settled, texts, listed, isAllText } = await openPage({ opening: {} });
  await settled();
  expect(await page.inputValue("#user")).toBe((await get("/v1/users")).body.users[0].id);

  // Pick a user and a time.
  await page.fill("#user", LUNCH.user);
  await page.fill("#at", LUNCH.at);
  await page.click("button:text('Predict')");
  await settled();
  expect(await listed()).toEqual(idsIn(await whither.preview(LUNCH)));
  expect(await texts('.node[data-state="done"] b')).toHaveLength(5);
  expect(await texts("#thoughts h3")).toEqual([
    "Profiler",
    "Intention",
    "Activity planner",
    "Location selector",
    "Reflector",
  ]);
  expect(await page.locator("#map .pin.own").count()).toBe(10);
  for (const drawn of ["path.past", "path.trip", ".dot.last"])
    expect(await page.locator(drawn).count()).toBeGreaterThan(0);

  // Enter the real visit, and watch the lessons form.
  await page.click("text=Enter a visit");
  await page.fill("[name=place]", "joes");
  await page.click("text=For a new place");
  for (const [name, value] of Object.entries({ name: MARKUP, category: MARKUP, lat: "0.5", lon: "-3" })) {
    await page.fill(`[name=${name}]`, value);
  }
  await page.click("text=Record the visit");
  await settled();
  expect(await texts("#outcome .lesson")).toEqual([expect.stringContaining(MARKUP), expect.stringContaining(MARKUP)]);
  expect(await texts('[data-agent="reflector"] small')).toEqual(["2 lessons"]);
  expect((await get("/v1/places/joes")).body.name).toBe(MARKUP);
  expect(await isAllText()).toBe(true);

  // Edit the intention of a later question, and run again from its checkpoint.
  await page.fill("#at", "2024-01-30T12:30");
  await page.press("#at", "Enter");
  await settled();
  await page.click("text=Edit the intention >> nth=0");
  for (const slider of await page.locator(".slider:not(.apart) input").all()) await slider.fill("0");
  await page.fill("#category", MARKUP);
  await page.click("#add-category");
  await page.keyboard.press("End");
  await page.click("button:text('Run again')");
  await settled();
  expect(await texts('.node[data-state="kept"] small')).toEqual(["checkpoint", "edited"]);
  expect(await texts('#thoughts [data-agent="intention"] p')).toEqual([`Edited: most likely ${MARKUP}.`]);
  expect((await texts(".bars li span"))[0]).toBe(MARKUP);
  await page.click('.place[data-place="joes"]');
  expect(await texts(".leaflet-tooltip > span > b")).toEqual([MARKUP]);
  expect(await isAllText()).toBe(true);

  // Two topologies side by side, and the day's forecast.
  await page.selectOption("#rival", "zhmf");
  await settled();
  const later = { user: LUNCH.user, at: "2024-01-30T12:30" };
  expect(await listed("rival")).toEqual(idsIn(await whither.preview(later, { topology: "zhmf" })));
  expect(await texts(".graph-row .tag")).toEqual(["full", "zhmf"]);
  const { visits } = await forecast(whither, { user: later.user, from: later.at });
  expect(await texts("#forecast .name")).toEqual(visits.map(({ place }) => place.name));
  await page.check("#show-forecast");
  expect(await page.locator(".dot.ahead").count()).toBe(new Set(visits.map(({ place }) => place.id)).size);

  // Reveal a visit that the workspace holds. The question moves to its time.
  await page.fill("#at", "2024-01-29T12:00");
  await page.press("#at", "Enter");
  await settled();
  await page.click("text=Reveal the real visit");
  await settled();
  expect([await page.inputValue("#at"), await texts("#outcome .name")]).toEqual([LUNCH.at, [MARKUP]]);
  expect([await isAllText(), await page.title(), problems]).toEqual([true, "Whither", []]);
});

it("lights each agent in turn, round the loop too, and shows the lessons that were recalled", async () => {
  const doubting = defineTopology({ ...full, name: "doubting", critique: { outsidePool: 0 } });
  const { page, whither, settled, texts } = await openPage({
    settings: { topologies: [doubting] },
    view: { reducedMotion: "no-preference" },
  });
  // Enough places for the pool to be full, so that the reflector can ask for a wider one.
  await whither.store.addVisits(generateCity({ days: 21 }));
  await whither.observe({ ...LUNCH, at: "2024-01-26T12:29", place: "gym-1" });
  await settled();
  const lit = await page.evaluateHandle(() => {
    const agents = [];
    new MutationObserver(() => {
      const agent = document.querySelector('[data-state="working"]')?.dataset.agent;
      if (agent && agent !== agents.at(-1)) agents.push(agent);
    }).observe(document.body, { subtree: true, attributeFilter: ["data-state"] });
    return agents;
  });
  await page.fill("#at", "2024-01-26T12:29:01");
  await page.click("#earlier");
  await settled();
  expect(await lit.jsonValue()).toEqual([...full.steps, "location-selector", "reflector"]);
  expect(await texts(".loop.taken")).toEqual(["sent back once"]);

  await whither.observe({ user: "twin", at: "2024-01-26T09:00", place: (await lastPlace(whither)).id });
  await whither.observe({ user: "twin", at: "2024-01-26T12:28", place: "cinema-1" });
  await page.press("#at", "Enter");
  await settled();
  expect((await texts("#thoughts .lesson")).join()).toContain("but it was Cinema");
});

async function lastPlace(whither) {
  const query = await whither.scenes.resolve({ ...LUNCH, at: "2024-01-26T12:29" });
  return whither.scenes.open(query).view.visitsBy(LUNCH.user).at(-1).place;
}

it("works by keyboard at phone width, behind a token", async () => {
  const token = "a-token-for-this-test";
  const { page, settled, texts, problems } = await openPage({
    settings: { token },
    view: { viewport: { width: 360, height: 700 } },
    opening: { ...LUNCH, rival: "zhmf" },
  });
  async function tabTo(selector) {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      expect(presses, selector).toBeLessThan(80);
      await page.keyboard.press("Tab");
    }
  }
  async function activate(selector) {
    await tabTo(selector);
    await page.keyboard.press("Enter");
  }
  await page.waitForSelector("#token:focus");
  await page.keyboard.type(`${token}\n`);
  await settled();
  await activate("#earlier");
  await settled();
  await activate("#reveal");
  await settled();
  expect((await texts("#outcome"))[0]).toMatch(/^A (hit|miss)/);
  await activate(".edit");
  await page.keyboard.press("Home");
  await activate("#intention-form .primary");
  await settled();
  expect(await texts(".edit:focus")).toHaveLength(1);
  expect((await texts('#thoughts [data-agent="intention"]'))[0]).toContain("Edited");
  expect([await page.evaluate(() => document.documentElement.scrollWidth), problems]).toEqual([360, []]);
});

it("shows a model's words as text, and the server's refusals in words", async () => {
  const model = await startScriptedServer(({ index }) => (index === 0 ? MARKUP : { hang: "before-headers" }));
  onTestFinished(() => model.close());
  const models = { model: "scripted", engine: "llm", baseUrl: model.url, retries: 0, streamTokens: true };
  const { page, settled, texts, isAllText } = await openPage({ workspace: { models } });
  await vi.waitFor(async () => expect((await texts("#thoughts"))[0]).toContain(MARKUP), 20_000);
  expect(await isAllText()).toBe(true);

  model.script = () => ({ status: 401 });
  await page.press("#user", "Enter");
  await settled();
  expect((await texts("#alert:visible"))[0]).toContain("401");
  expect(await texts('[data-state="working"]')).toEqual([]);
});

it("asks for tiles only from the server that it is given", async () => {
  const paths = [];
  const tiles = createServer((request, response) => response.end(String(paths.push(request.url))));
  await once(tiles.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void tiles.close().closeAllConnections());
  const origin = `http://127.0.0.1:${tiles.address().port}`;
  const { settled, texts, problems } = await openPage({
    settings: { tiles: `${origin}/{z}/{x}/{y}.png`, tilesCredit: MARKUP },
  });
  await settled();
  await vi.waitFor(() => expect(paths[0]).toMatch(/^\/\d+\/\d+\/\d+\.png$/), 10_000);
  expect(await texts(".leaflet-control-attribution")).toEqual([MARKUP]);
  expect(problems.filter((problem) => !problem.startsWith(origin))).toEqual([]);
});
