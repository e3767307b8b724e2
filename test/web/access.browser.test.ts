import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { LUNCH } from "../server/harness.ts";
import { LAPTOP, MARKUP, openPage, PHONE } from "./harness.ts";

const TOKEN = "a-token-for-this-test";

it("takes the token from its link, and out of the address", async () => {
  const { page, settled, address, listed } = await openPage({ settings: { token: TOKEN }, opening: { token: TOKEN } });
  expect(address()).not.toHaveProperty("token");
  await page.reload();
  await settled();
  expect(await listed()).toHaveLength(10);
});

it("works by keyboard at phone width, from a token dialog that was escaped", async () => {
  const opening = { ...LUNCH, rival: "zhmf" };
  const { page, settled, text, texts, barriers } = await openPage({ settings: { token: TOKEN }, view: PHONE, opening });
  async function keys(...presses) {
    for (const key of presses) await page.keyboard.press(key);
    await settled();
  }
  async function activate(selector) {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      expect(presses, selector).toBeLessThan(120);
      await page.keyboard.press("Tab");
    }
    await keys("Enter");
  }
  await keys("Escape");
  await activate("#alert button");
  await page.keyboard.type("a-wrong-token\n");
  await page.waitForSelector("text=The last one was not accepted");
  await page.keyboard.type(TOKEN);
  await keys("Enter");

  await activate("#enter");
  await page.waitForSelector("[role=option]");
  await keys("ArrowDown", "ArrowDown", "Enter");
  expect([await texts(".verdict"), await texts("#enter:focus")].map(({ length }) => length)).toEqual([2, 1]);
  await activate(".edit");
  await keys("Home");
  await activate("#intention-form .primary");
  expect(await texts(".edit:focus")).toHaveLength(1);
  expect(await text('#thoughts [data-agent="intention"]')).toContain("Edited");
  await activate("#earlier");
  await activate("#reveal");
  expect(await texts(".verdict")).toHaveLength(2);
  expect([await page.evaluate(() => document.documentElement.scrollWidth), await barriers()]).toEqual([360, []]);
});

it.each(["light", "dark"])("fits a small laptop and has no serious barrier, in the %s theme", async (colorScheme) => {
  const { page, press, texts, barriers } = await openPage({
    view: { ...LAPTOP, colorScheme },
    opening: { ...LUNCH, rival: "intent-poi" },
  });
  await press("Enter a visit");
  await page.fill("[name=place]", "gym");
  await page.click("[role=option]");
  expect(await barriers()).toEqual([]);
  await press("Record the visit");
  expect([await texts("#outcome .lesson"), await barriers()]).toEqual([[expect.any(String), expect.any(String)], []]);

  const bottomOf = (selector) => page.locator(selector).evaluate((element) => element.getBoundingClientRect().bottom);
  expect(await bottomOf(".ranking.own li:nth-child(4)")).toBeLessThan(await bottomOf(".ranking-panel"));
  expect(await bottomOf(".graph-row.rival")).toBeLessThan(await bottomOf("#graphs"));
  expect(await bottomOf("body")).toBeLessThanOrEqual(LAPTOP.viewport.height);

  for (const opener of [".edit", ".correct >> nth=0", "#streets"]) {
    await page.click(opener);
    expect(await barriers(), opener).toEqual([]);
    await page.keyboard.press("Escape");
  }
});

it("names who would see the area before it asks for streets, and no link can agree to that", async () => {
  const { page, get, press, text, texts } = await openPage({ opening: { ...LUNCH, streets: "on" } });
  await press("Show streets");
  expect(await text("dialog")).toMatch(/tile\.openstreetmap\.org.*will see your IP address/);
  await press("Cancel");
  expect([await texts(".leaflet-tile"), await page.textContent("#streets")]).toEqual([[], "Show streets"]);
  expect((await get("/")).headers.get("content-security-policy")).toContain("https://tile.openstreetmap.org");
});

it("loads tiles with a Referer and a credit, for as long as this browser wants them", async () => {
  const requests = [];
  const tiles = createServer((request, response) => response.end(String(requests.push(request))));
  await once(tiles.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void tiles.close().closeAllConnections());
  const host = `127.0.0.1:${tiles.address().port}`;
  const settings = { tiles: `http://${host}/{z}/{x}/{y}.png`, tilesCredit: MARKUP };
  const { page, url, settled, press, text, texts } = await openPage({ settings });
  await expect.poll(() => requests[0]?.url).toMatch(/^\/\d+\/\d+\/\d+\.png$/);
  expect([requests[0].headers.referer, await texts(".credit")]).toEqual([`${url}/`, [MARKUP]]);

  await press("Hide streets");
  await page.reload();
  await settled();
  requests.length = 0;
  await press("Show streets");
  expect([await text("dialog"), await texts(".leaflet-tile"), requests]).toEqual([
    expect.stringContaining(host),
    [],
    [],
  ]);
  await press("Load the streets");
  await expect.poll(() => requests.length).toBeGreaterThan(0);
});
