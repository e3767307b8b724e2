import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CITY, QUERY } from "../support/scripted-city.ts";

const USER = "zq-quillfeather";
const SECRETS = [USER, "zq-hideout", "Zq Secret Clinic", "Zq Rare Kind"];

function secretsUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const contents = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
  return SECRETS.filter((secret) => contents.some((bytes) => bytes.includes(secret)));
}

/** Uses a workspace as people do, forgets one of them while another process has it open, and searches `folder`. */
export async function expectForgotten(workspace, folder, flush = async () => {}) {
  const [whither, other] = [await Whither.open({ workspace }), await Whither.open({ workspace })];
  const neighbour = CITY.filter(({ user }) => user === QUERY.user);
  const { lat, lon } = neighbour[0];
  const rows = neighbour.flatMap(({ place, atMs }) => [
    `${USER},${place},${atMs + 1000},,`,
    `${USER},zq-hideout,${atMs + 60_000},${lat},${lon}`,
  ]);
  const [visits, places] = [join(scratchFolder(), "visits.csv"), join(scratchFolder(), "places.csv")];
  writeFileSync(visits, ["user,place,time,lat,lon", ...rows, `${USER},zq-hideout,never,,`].join("\n"));
  writeFileSync(places, "place,name,category\nzq-hideout,Zq Secret Clinic,Zq Rare Kind");
  await whither.store.addVisits([CITY]);
  await whither.import([visits], { places });
  await whither.fit({ until: "2024-01-04T00:00Z" });
  const listed = async (via) => JSON.stringify(await via.predict({ ...QUERY, at: "2024-02-05T12:30", top: 100 }));
  expect(await listed(other)).toContain("zq-hideout");
  await whither.predict({ user: USER, at: "2024-02-05T09:00" });
  await whither.observe({ user: USER, place: neighbour[3].place, at: "2024-02-05T09:00" });
  await whither.store.saveReply("key", { text: "Go to Zq Secret Clinic" }, [QUERY.user]);
  await flush();
  expect(secretsUnder(folder)).toEqual(SECRETS);

  const { visits: removed, predictions } = await whither.store.forget(USER);
  expect([removed, predictions]).toEqual([rows.length + 1, 2]);
  await flush();
  expect(secretsUnder(folder)).toEqual([]);
  expect(await listed(other)).not.toMatch(/zq/i);
  expect((await other.predict(QUERY)).historyLength).toBeGreaterThan(10);
  expect((await other.predict({ user: USER })).historyLength).toBe(0);
  await Promise.all([whither.close(), other.close()]);
}
