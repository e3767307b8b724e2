import { expect, it, onTestFinished } from "vitest";
import { formatPercent } from "../../src/domain/wording.ts";
import { LUNCH } from "../server/harness.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { idsIn, MARKUP, openPage, visit } from "./harness.ts";

it("shows the agents' reasoning, the map, and each forecast stop's real chance", async () => {
  const { page, whither, texts, text } = await openPage();
  expect(await texts("#thoughts h3")).toEqual([
    "Profiler",
    "Intention",
    "Activity planner",
    "Location selector",
    "Reflector",
  ]);
  expect(await texts('.node[data-state="done"]')).toHaveLength(5);
  expect(await page.locator("#map .pin.own").count()).toBe(10);
  for (const drawn of ["path.past", "path.trip", ".dot.last"]) expect(await texts(drawn)).not.toEqual([]);

  const { visits } = await whither.forecast({ user: LUNCH.user, from: LUNCH.at });
  expect(await texts("#forecast .name")).toEqual(visits.map(({ place }) => place.name));
  expect(await texts(".stop > .muted")).toEqual(
    visits.map(({ timeProbability, place }) => `${formatPercent(timeProbability * place.probability)} chance`),
  );
  expect(await text("#forecast")).not.toContain("Route so far");
  await page.check("#show-forecast");
  expect(await page.locator(".dot.ahead").count()).toBe(new Set(visits.map(({ place }) => place.id)).size);
});

it("describes the topologies, gives each its own verdict, and lets a rival fail alone", async () => {
  const { page, whither, get, settled, press, listed, text, texts } = await openPage();
  for (const { name, description } of (await get("/v1/topologies")).body.topologies) {
    expect(await text(`#topology [value="${name}"]`)).toContain(description);
  }
  await page.selectOption("#rival", "gnpr-sid");
  await settled();
  expect(await text(".ranking.rival .failure")).toContain("train");
  expect([await listed(), await texts(".stop")].map(({ length }) => length > 0)).toEqual([true, true]);

  await page.selectOption("#rival", "markov");
  await settled();
  const rival = idsIn(await whither.preview(LUNCH, { topology: "markov" }));
  expect([await listed("rival"), await texts(".graph-row .tag")]).toEqual([rival, ["full", "markov"]]);
  expect(rival[0]).not.toBe((await listed())[0]);
  await press("Enter a visit");
  await page.click(`[role=option][data-place="${rival[0]}"]`);
  await press("Record the visit");
  expect(await texts(".verdict b")).toEqual(["A miss for full. ", "A hit for markov. "]);
});

it("shows a Timeline's places without their ids, and dates a visit that was long ago", async () => {
  const ids = ["ChIJN1t_tDeuEmsRUsoyG83frY4", "ChIJP3Sa8ziYEmsRUKgyFmh9AQM", "4b0588e5f964a520c9db22e3"];
  const visits = [1, 2, 3, 4, 5].flatMap((day) => [
    visit(`2024-01-0${day}T08:01:00-05:00`, ids[0], { category: "Home", lat: 40.7, lon: -74 }),
    visit(`2024-01-0${day}T12:00:00-05:00`, ids[day < 5 ? 1 : 2], { lat: 40.71, lon: -74 }),
  ]);
  const { press, paste, text } = await openPage({ visits, opening: {} });
  await press("Reveal the real visit");
  expect(await text("#outcome .lesson")).toContain("after Home #yG83, they went to Unnamed place #c9db");
  for (const id of ids) expect(await text("body")).not.toContain(id);
  expect(await text(".last .flag")).toBe("Last seen Fri 08:01");
  await paste("user=me&at=2024-06-03T09:00");
  expect(await text(".last .flag")).toBe("Last seen Fri, 5 Jan 2024, 12:00");
});

it("explains an empty workspace, and then a map with nothing to draw", async () => {
  const settings = { page: { workspace: "my data" } };
  const { whither, press, text, listed } = await openPage({ visits: [], settings, opening: {} });
  expect(await text("#alert")).toContain("whither import FILE --workspace 'my data'");
  await whither.store.addVisits([[visit("2024-01-01T08:00:00Z", "home"), visit("2024-01-02T08:00:00Z", "home")]]);
  await press("Try again");
  expect([await listed(), await text("#no-map")]).toEqual([["home"], expect.stringContaining("no coordinates")]);
});

it("shows a chat model's words as text, and says so when the model or the server fails in mid-stream", async () => {
  const model = await startScriptedServer(({ index }) => (index === 0 ? MARKUP : { hang: "before-headers" }));
  onTestFinished(() => model.close());
  const models = { model: "scripted", engine: "llm", baseUrl: model.url, retries: 0, streamTokens: true };
  const { page, server, settled, text, texts, isAllText } = await openPage({ workspace: { models }, waits: false });
  await expect.poll(() => text("#thoughts"), { timeout: 20_000 }).toContain(MARKUP);
  expect(await isAllText()).toBe(true);

  model.script = () => ({ status: 401 });
  await page.press("#user", "Enter");
  await settled();
  expect([await text("#alert"), await texts('[data-state="working"]')]).toEqual([expect.stringContaining("401"), []]);

  model.script = () => ({ hang: "before-headers" });
  await page.click("text=Try again");
  await page.waitForSelector('[data-state="working"]');
  await server.close(0);
  await settled();
  expect(await text("#alert")).toContain("The server stopped before its prediction was made.");
  expect([await texts('[data-state="working"]'), await texts(".place")]).toEqual([[], []]);
});

it("draws a forecast stay from its arrival to its departure", async () => {
  const visits = Array.from({ length: 20 }, (_, day) => {
    const date = `2024-01-${day + 10}`;
    return visit(`${date}T09:00:00+01:00`, "office", { untilMs: Date.parse(`${date}T15:00:00+01:00`) });
  });
  const { page, texts } = await openPage({ visits, opening: { user: "me", at: "2024-01-30T03:00" } });
  expect(await texts(".stop time")).toEqual(["Tue 09:00–15:00"]);
  const [day, stay] = await Promise.all([".timeline", ".stay"].map((selector) => page.locator(selector).boundingBox()));
  expect([(stay.x - day.x) / day.width, stay.width / day.width]).toEqual([expect.closeTo(0.25), expect.closeTo(0.25)]);
});
