import { expect, it } from "vitest";
import { LUNCH } from "../server/harness.ts";
import { intend, MARKUP, openPage, PHONE, visit } from "./harness.ts";

const SCHOOL = "ChIJN1t_tDeuEmsRUsoyG83frY4";
const ROWAN = { name: "Rowan Restaurant", category: "Restaurant", lat: 40.71, lon: -74 };
const DAYS = [1, 2, 3, 4].flatMap((day) => [
  visit(`2024-01-0${day}T08:00:00-05:00`, SCHOOL, { category: "School", lat: 40.7, lon: -74 }),
  visit(
    `2024-01-0${day}T12:00:00-05:00`,
    day === 2 ? "rowan-2" : "rowan",
    day === 2 ? { ...ROWAN, name: "Rowans" } : ROWAN,
  ),
]);
const NEXT = { user: "me", at: "2024-01-05T08:00" };

it("takes a place as it is typed or shown, and makes a new one only when told to", async () => {
  const { page, get, press, settled, text, texts, address } = await openPage({ visits: DAYS, opening: NEXT });
  const place = page.getByRole("combobox", { name: "Place" });
  await press("Enter a visit");
  await place.fill("scho");
  await expect
    .poll(() => texts("[role=option]"))
    .toEqual([expect.stringMatching(/^School #yG83.*1.1 km away · 4 visits/)]);
  await place.fill("Nowhere");
  await press("Record the visit");
  expect(await text("dialog .failure")).toContain("Choose a place from the list");

  for (const [typed, at, id] of [
    ["School", NEXT.at, SCHOOL],
    ["Rowan Restaurant ", "2024-01-05T12:00", "rowan"],
    ["School #yG83", "2024-01-06T08:00", SCHOOL],
  ]) {
    if (typed !== "School") await press("Enter a visit");
    await page.getByLabel("Time of the visit").fill(at);
    expect(await texts("dialog .notice")).toHaveLength(at === NEXT.at ? 0 : 1);
    await place.fill(typed);
    await place.press("Enter");
    await settled();
    expect([address().real, await page.inputValue("#at"), await text("#outcome")]).toEqual([
      id,
      at,
      expect.stringMatching(/^A hit/),
    ]);
  }
  expect([(await get("/v1/places")).body.total, (await get("/v1/users/me")).body.visits]).toEqual([3, 11]);
});

it("keeps a refused visit's form, and says why where a phone can see it", async () => {
  const { page, get, server, press, text } = await openPage({ visits: DAYS, opening: NEXT, view: PHONE });
  await press("Enter a visit");
  await page.check("text=This is a new place");
  await page.fill("[name=name]", "Joe's");
  await page.fill("[name=at]", "1960-01-01T12:00");
  await press("Record the visit");
  expect(await text("dialog .failure")).toContain("1970");
  expect((await get("/v1/places")).body.total).toBe(3);

  await page.fill("[name=at]", NEXT.at);
  await server.close(0);
  await press("Record the visit");
  expect(await text("dialog .failure")).toContain("cannot be reached");
  const { y, height } = await page.locator("dialog .failure").boundingBox();
  expect([y > 0 && y + height < PHONE.viewport.height, await page.inputValue("[name=name]")]).toEqual([true, "Joe's"]);
  expect(await text("#outcome")).toBe("");
});

it("shows a place that is named in markup as text, everywhere", async () => {
  const opened = await openPage();
  const { page, get, press, paste, texts, address, isAllText } = opened;
  await press("Enter a visit");
  await page.check("text=This is a new place");
  for (const [name, value] of Object.entries({ name: MARKUP, category: MARKUP, lat: "0.5", lon: "-3" })) {
    await page.fill(`dialog [name=${name}]`, value);
  }
  await press("Record the visit");
  const { real } = address();
  expect(await texts("#outcome .lesson")).toEqual([expect.stringContaining(MARKUP), expect.stringContaining(MARKUP)]);
  expect([(await get(`/v1/places/${real}`)).body.name, await isAllText()]).toEqual([MARKUP, true]);

  await paste({ ...LUNCH, at: "2024-01-30T12:30" });
  await intend(opened, MARKUP);
  expect(await texts('#thoughts [data-agent="intention"] p')).toEqual([`Edited: most likely ${MARKUP}.`]);
  await page.click(`.place[data-place="${real}"]`);
  expect(await texts(".leaflet-tooltip > span > b")).toEqual([MARKUP]);
  expect([await isAllText(), await page.title()]).toEqual([true, "Whither"]);
});

it("renames a place and merges another, where they are shown", async () => {
  const { page, get, press, text, listed } = await openPage({ visits: DAYS, opening: NEXT });
  await press("Rename or merge School #yG83");
  await page.fill("dialog [name=name]", " Elm Primary ");
  await page.fill("dialog [name=lon]", "");
  await press("Save");
  expect(await text("dialog .failure")).toContain("both a latitude and a longitude");
  await page.fill("dialog [name=lon]", "-74");
  await press("Save");
  expect(await text(".place >> nth=0")).toContain("Elm Primary");

  await press("Rename or merge Rowans");
  await page.check("text=It is the same as another place");
  await page.getByLabel("Merge into").fill("rowan restaurant");
  await press("Merge");
  expect([await listed(), (await get("/v1/places/rowan")).body.visits]).toEqual([[SCHOOL, "rowan"], 4]);
});

it("records a stay with its length, and takes it back with its lessons and its place", async () => {
  const { page, get, press, paste, text, texts } = await openPage({ visits: DAYS, opening: NEXT });
  const held = async () =>
    Promise.all(
      ["places", "users/me/visits", "lessons?user=me"].map(async (path) => (await get(`/v1/${path}`)).body.total),
    );
  await press("Enter a visit");
  await page.check("text=This is a new place");
  await page.fill("dialog [name=name]", "Dentist");
  await page.fill("[name=until]", "2024-01-05T09:20");
  await press("Record the visit");
  expect([await text("#outcome"), await held()]).toEqual([
    expect.stringContaining("They stayed 1 h 20 min."),
    [4, 9, 1],
  ]);

  await paste({ ...NEXT, at: "2024-01-05T08:30" });
  expect(await text("#last-seen")).toContain("at Dentist, there for 30 min so far");
  await page.goBack();
  await press("Undo this visit");
  await press("Remove the visit");
  expect([await texts("#outcome p"), await held()]).toEqual([[], [3, 8, 0]]);
});

it("learns what a note meant, says so when it recalls that, and forgets it on Undo", async () => {
  const { page, get, press, paste, text, texts, listed, address } = await openPage({ visits: DAYS, opening: NEXT });
  await page.getByLabel("Note", { exact: true }).fill("Water Gertrude");
  await press("Predict");
  const unlearned = await text("#note-reading");
  expect([address().note, (await listed())[0], unlearned]).toEqual([
    "Water Gertrude",
    SCHOOL,
    expect.stringMatching(/not/),
  ]);
  await press("Enter a visit");
  await page.click('[role=option][data-place="rowan"]');
  await press("Record the visit");
  expect(await texts("#outcome .lesson b")).toEqual(["Note lesson"]);

  await paste({ user: "me", at: "2024-01-08T08:00", note: "water gertrude again!" });
  expect([(await listed())[0], await text("#note-reading")]).toEqual([
    "rowan",
    expect.stringContaining("Rowan Restaurant"),
  ]);
  expect(await text('#thoughts [data-agent="intention"] .lesson')).toContain("Water Gertrude");
  await press("Undo this lesson");
  expect([await text("#note-reading"), (await get("/v1/lessons?user=me")).body.total]).toEqual([unlearned, 0]);
  await press("Previous visit");
  expect(await page.inputValue("#note")).toBe("");
});

it("undoes one of a miss's lessons, and keeps the other and the visit", async () => {
  const { page, get, press, texts } = await openPage({ visits: DAYS, opening: NEXT });
  await press("Enter a visit");
  await page.click('[role=option][data-place="rowan"]');
  await press("Record the visit");
  await press("Undo this lesson");
  await page.reload();
  await page.waitForSelector("#outcome .lesson");
  const { lessons } = (await get("/v1/lessons?user=me")).body;
  expect([await texts("#outcome .lesson b"), lessons.map(({ level }) => level)]).toEqual([
    ["Location lesson"],
    ["location"],
  ]);
});
