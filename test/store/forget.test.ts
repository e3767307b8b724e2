import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { DAY_MS } from "../../src/domain/time.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchFolder } from "../support/scratch.ts";
import { allVisits, visit } from "./samples.ts";

const CITY = [...generateCity({ residents: 4, days: 10 })].flat();
const LAST_MS = CITY.at(-1).atMs;

async function town(...more) {
  const workspace = scratchFolder();
  const whither = await Whither.open({ workspace });
  onTestFinished(() => whither.close());
  await whither.store.addVisits([CITY, more]);
  const bytes = () =>
    Buffer.concat(
      readdirSync(workspace)
        .filter((name) => !name.endsWith("-shm"))
        .map((name) => readFileSync(join(workspace, name))),
    );
  return { whither, workspace, bytes };
}

test("places and users named like the fields of a run take nothing of anyone else's with them", async () => {
  const words = ["Next", "location", "full", "local", "user"];
  const shops = words.map((word, at) =>
    visit("reasons", word, LAST_MS + 9 * DAY_MS + at, { name: word, category: word }),
  );
  const { whither } = await town(...shops);
  await whither.fit({ until: "2024-01-11" });
  await whither.predict({ user: "resident-1", asOf: "2024-01-12" });
  for await (const _ of whither.stream({ user: "resident-2", at: "2024-01-12T09:00" }, { pauseAfter: "intention" }));
  const { lessons, predictions, unfinishedRuns, fitted } = await whither.store.status();
  expect([lessons > 0, predictions, unfinishedRuns, fitted.length]).toEqual([true, 1, 1, 1]);
  expect(await whither.forget("reasons")).toMatchObject({ visits: 5, places: 5 });
  expect(await whither.store.status()).toMatchObject({ lessons, predictions, unfinishedRuns, fitted });
});

test("another user's observed visit gives back the name and coordinates that it had copied", async () => {
  const details = { name: "Zq Clinic", category: "Zq Kind", lat: 12.3456789, lon: 98.7654321 };
  const { whither, bytes } = await town(visit("patient", "p9", LAST_MS, details));
  await whither.observe({ user: "resident-1", place: "p9", at: "2024-01-12T09:00Z" });
  await whither.observe({ user: "resident-2", place: "p9", at: "2024-01-12T10:00Z", category: "Own word" });
  expect(JSON.stringify(await whither.predict({ user: "resident-1", top: 100 }))).toContain("Zq Clinic");
  await whither.forget("patient");
  const left = (await allVisits(whither.store)).filter(({ place }) => place === "p9");
  expect(left).toMatchObject([null, "Own word"].map((category) => ({ name: null, category, lat: null, lon: null })));
  const latitude = Buffer.alloc(8);
  latitude.writeDoubleBE(details.lat);
  const traces = ["Zq Clinic", "Zq Kind", String(details.lat), latitude, latitude.toReversed()];
  expect(traces.filter((trace) => bytes().includes(trace))).toEqual([]);
});

test("a private place that was merged into a shared one goes with its only visitor", async () => {
  const { whither, bytes } = await town();
  const listed = { place: "zq-door", name: "Zq Back Door", category: null, lat: null, lon: null };
  await whither.store.addVisits([[visit("patient", "zq-door", LAST_MS)]], [listed]);
  expect(JSON.stringify(await whither.predict({ user: "resident-1", top: 100 }))).toContain("Zq Back Door");
  await whither.places.merge("zq-door", CITY[0].place);
  await whither.forget("patient");
  expect(bytes().toString("latin1")).not.toMatch(/zq-door|Zq Back Door|patient/);
});

test("forgetting an unknown user changes nothing", async () => {
  const { whither, workspace, bytes } = await town();
  await whither.predict({ user: "resident-1" });
  writeFileSync(join(workspace, "rejected.csv"), "file,line,cause,row\n");
  const before = bytes();
  expect(await whither.forget("resident-9")).toMatchObject({ visits: 0, finishedEarlier: false });
  expect(bytes().equals(before)).toBe(true);
});

test("after a full disk the second run says that it finished the first", async () => {
  const { whither, workspace, bytes } = await town(visit("zq-user", "zq-place", 5));
  writeFileSync(join(workspace, "rejected-2.csv"), "file,line,cause,row\n");
  // The saver shares the store's connection. Rewriting the file is what needs the room.
  const sqlite = Object.getPrototypeOf(whither.store.checkpointer.inner.db);
  const exec = sqlite.exec.bind(sqlite);
  const full = vi.spyOn(sqlite, "exec").mockImplementation((text) => {
    if (text === "vacuum") throw Object.assign(new Error("full"), { code: "SQLITE_FULL" });
    return exec(text);
  });
  await expect(whither.forget("zq-user")).rejects.toThrow(/disk is full.*bytes are still on the disk/);
  full.mockRestore();
  expect(await whither.forget("zq-user")).toMatchObject({ visits: 0, finishedEarlier: true });
  expect([bytes().includes("zq-"), existsSync(join(workspace, "rejected-2.csv"))]).toEqual([false, false]);
  expect((await whither.forget("zq-user")).finishedEarlier).toBe(false);
});

test("forget clears the bytes of a user whose last visit had been removed", async () => {
  const { whither, bytes } = await town(visit("zq-user", "zq-place", LAST_MS));
  await whither.preview({ user: "zq-user" });
  await whither.visits.remove({ user: "zq-user", at: new Date(LAST_MS).toISOString() });
  expect(bytes().includes("zq-")).toBe(true);
  await whither.forget("zq-user");
  expect(bytes().includes("zq-")).toBe(false);
});
