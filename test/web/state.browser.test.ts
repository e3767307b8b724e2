import { expect, it } from "vitest";
import { LUNCH } from "../server/harness.ts";
import { idsIn, intend, openPage, visit } from "./harness.ts";

const NEW_YORK = { lat: 40.7, lon: -74 };
const TOKYO = { lat: 35.68, lon: 139.76 };
const LONDON = { lat: 51.5, lon: -0.12 };

it("opens on the busiest user's last visit, and follows Back, Forward and a pasted address", async () => {
  const { page, whither, get, settled, press, paste, listed, address, text } = await openPage({ opening: {} });
  const [busiest] = (await get("/v1/users")).body.users;
  expect([address().user, Date.parse(address().at)]).toEqual([busiest.id, Date.parse(busiest.lastAt)]);
  const opening = await listed();

  await page.fill("#user", LUNCH.user);
  await page.fill("#at", LUNCH.at);
  await press("Predict");
  const lunch = idsIn(await whither.preview(LUNCH));
  expect([await listed(), address()]).toEqual([lunch, { ...LUNCH, topology: "full" }]);

  await page.goBack();
  await settled();
  expect([await page.inputValue("#user"), await listed()]).toEqual([busiest.id, opening]);
  await page.goForward();
  await settled();
  expect([await page.inputValue("#at"), await listed()]).toEqual([LUNCH.at, lunch]);

  await paste("user=resident-2&at=2024-01-20T09%3A00&topology=zhmf&rival=");
  const pasted = await whither.preview({ user: "resident-2", at: "2024-01-20T09:00" }, { topology: "zhmf" });
  expect([await page.inputValue("#topology"), await listed()]).toEqual(["zhmf", idsIn(pasted)]);
  await paste("user=resident-2&at=");
  expect(await text("#asked")).toBe("whenever it comes");

  for (const [field, value] of Object.entries({ at: "yesterday", topology: "nonesuch", edit: '{"weights":{"Gy' })) {
    await paste({ ...LUNCH, [field]: value });
    expect([await text("#alert"), await listed()]).toEqual([expect.stringContaining(field), []]);
  }
});

it("keeps to the visits' own clocks across time zones, and steps once for each click", async () => {
  const visits = [
    visit("2024-01-08T09:00:00-05:00", "home", NEW_YORK),
    visit("2024-01-09T10:00:00-05:00", "office", NEW_YORK),
    visit("2024-01-11T11:00:00+09:00", "hotel", TOKYO),
    visit("2024-01-13T12:00:00+00:00", "pub", LONDON),
    visit("2024-01-15T13:00:00-05:00", "home", NEW_YORK),
  ];
  const { page, settled, press, paste, text } = await openPage({ visits, opening: {} });
  const shown = async () => [await page.inputValue("#at"), (await text("#asked")).slice(-5)];
  for (const at of ["2024-01-13T12:00", "2024-01-11T11:00", "2024-01-09T10:00"]) {
    await press("Previous visit");
    expect(await shown()).toEqual([at, at.slice(-5)]);
  }
  await page.route(/visits\?/, (route) => setTimeout(() => route.continue().catch(() => {}), 100));
  await page.dblclick("#later");
  await settled();
  await page.reload();
  await settled();
  expect(await shown()).toEqual(["2024-01-13T12:00", "12:00"]);
  await press("Reveal the real visit");
  expect(await text("#outcome")).toContain("At 12:00 they went to pub");
  await page.dblclick("#later");
  await settled();
  expect([await shown(), await text("#alert")]).toEqual([
    ["2024-01-15T13:00", "13:00"],
    "This user has no later visit.",
  ]);

  await paste("user=me&at=2024-01-10T08:30:00Z");
  expect(await shown()).toEqual(["2024-01-10T03:30", "03:30"]);
  await paste("user=me&at=2024-01-12T08:30+09:00");
  expect(await shown()).toEqual(["2024-01-12T08:30", "08:30"]);
});

/** Every morning at home and then the cafe, but for the gym on the last. */
const MORNINGS = Array.from({ length: 9 }, (_, day) => [
  visit(`2024-01-0${day + 1}T07:00:00+01:00`, "home", { category: "Home" }),
  day === 2 || day === 8
    ? visit(`2024-01-0${day + 1}T09:00:00+01:00`, "gym", { category: "Gym", name: "Oak Gym" })
    : visit(`2024-01-0${day + 1}T09:00:00+01:00`, "cafe", { category: "Cafe", name: "Elm Cafe" }),
]).flat();
const GYM_DAY = { user: "me", at: "2024-01-09T09:00" };

it("keeps an edit in the address, and never shows a verdict on another ranking", async () => {
  const opened = await openPage({ visits: MORNINGS, opening: GYM_DAY });
  const { page, get, settled, press, paste, listed, text, texts, address } = opened;
  const stored = async () => (await get("/v1/lessons?user=me")).body.total;
  await intend(opened, "Gym");
  await page.reload();
  await settled();
  expect([(await listed())[0], await texts('.node[data-state="kept"] small')]).toEqual([
    "gym",
    ["checkpoint", "edited"],
  ]);

  await press("Reveal the real visit");
  expect(await texts(".verdict b")).toEqual(["A hit for full, edited. ", "A miss for full, unedited. "]);
  expect(await stored()).toBe(0);
  await press("Restore the original");
  expect([(await listed())[0], await text("#outcome"), address().edit]).toEqual(["cafe", "", undefined]);

  // A link shows the verdict, and teaches nothing.
  await paste({ ...GYM_DAY, real: "gym" });
  expect([await text("#outcome"), await stored()]).toEqual([expect.stringMatching(/^A miss/), 0]);
  await intend(opened, "Gym");
  expect(await text("#outcome")).toBe("");
});

it("reveals for the time in the field, and moves the question only when asked", async () => {
  const opened = await openPage({ visits: MORNINGS, opening: GYM_DAY });
  const { page, press, text, address } = opened;
  await page.fill("#at", "2024-01-08T09:00");
  await press("Reveal the real visit");
  expect(await text("#outcome")).toMatch(/^A hit. At 09:00 they went to Elm Cafe/);
  expect(await text("#asked")).toContain("8 Jan");

  await page.fill("#at", "2024-01-09T07:30");
  await press("Predict");
  await intend(opened, "Gym");
  const { edit } = address();
  await press("Reveal the real visit");
  expect(await text("#outcome")).toContain("nothing was judged. The next was to Oak Gym, 1 h 30 min later.");
  expect(address()).toMatchObject({ at: "2024-01-09T07:30", edit });
  await press("Move the question to Tue 09:00");
  expect([await page.inputValue("#at"), address().edit]).toEqual([GYM_DAY.at, edit]);
  expect(await text("#outcome")).toContain("A hit for full, edited.");

  await page.fill("#at", "2024-02-01T09:00");
  await press("Reveal the real visit");
  expect(await text("#outcome")).toContain("no later visit");
});

it("shows only stored lessons, whichever topology is revealed", async () => {
  const { page, get, settled, press, texts } = await openPage({ visits: MORNINGS, opening: GYM_DAY });
  for (const topology of ["full", "zhmf", "markov"]) {
    await page.selectOption("#topology", topology);
    await settled();
    await press("Reveal the real visit");
    const { lessons } = (await get("/v1/lessons?user=me")).body;
    expect(await texts("#outcome .lesson")).toEqual(
      [1, 0].map((at) => expect.stringContaining(lessons[at].text.slice(0, 25))),
    );
    expect(lessons).toHaveLength(2);
  }
});

it("refuses an edit that would do nothing, and keeps a category that is at zero", async () => {
  const opened = await openPage({ visits: MORNINGS, opening: GYM_DAY });
  const { page, press, text, texts, listed, address } = opened;
  await intend(opened, "");
  expect(await text("dialog .failure")).toContain("Every category is at zero");
  await page.fill("#category", "Gymm");
  for (const button of ["Add", "Run again"]) {
    await press(button);
    expect(await text("dialog .failure")).toBe('No place has the category "Gymm". Did you mean "Gym"?');
  }
  expect(address().edit).toBeUndefined();
  const rows = await texts(".slider span:first-child");
  await page.fill("#category", " gym");
  await press("Run again");
  expect((await listed())[0]).toBe("gym");

  await press("Edit the intention");
  expect([
    await texts(".slider span:first-child"),
    await page.getByLabel("Cafe", { exact: true }).inputValue(),
  ]).toEqual([rows, "0"]);
  await press("Reset the sliders");
  await press("Run again");
  expect([(await listed())[0], address().edit]).toEqual(["cafe", undefined]);
});
