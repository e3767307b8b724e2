import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { formatInstant } from "../../src/domain/time.ts";
import { POSTGRES_PASSWORD, type Postgres, startPostgres } from "../support/postgres.ts";
import { LUNCH, openCity, rankingIn, spawnServer } from "./harness.ts";

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres.close());

async function startTwo() {
  const workspace = await postgres.freshUrl();
  const whither = await openCity({ workspace });
  const [first, second] = await Promise.all([1, 2].map(() => spawnServer("serve", "--workspace", workspace)));
  return { whither, first, second };
}

const LATER = { ...LUNCH, at: "2024-03-01T12:30" };
const ask = async (server, query = LATER) => (await server.post("/v1/predictions", query)).body;
const minutesOn = (minutes) => Date.parse("2024-01-29T00:00Z") + minutes * 60_000;

it("counts a visit on every server as soon as one has acknowledged it, in whatever order they commit", async () => {
  const { whither, first, second } = await startTwo();
  const { historyLength } = await ask(second);

  // Each server is asked at once about the other's visit, while other visits, later and earlier, are in flight.
  await Promise.all(
    Array.from({ length: 24 }, async (_, count) => {
      const [writer, reader] = count % 2 === 0 ? [first, second] : [second, first];
      const visit = { user: LUNCH.user, place: `new-${count}`, at: formatInstant(minutesOn((count * 7) % 24)) };
      expect((await writer.post("/v1/visits", visit)).status).toBe(201);
      expect((await reader.get(`/v1/places/${visit.place}`)).status).toBe(200);
    }),
  );

  // An import that began before a posted visit, and is still open when the servers are read.
  let commit: (() => void) | undefined;
  const slow = whither.store.addVisits(
    (async function* () {
      const place = { place: "slow", lat: null, lon: null, category: null, name: null };
      yield [{ ...place, user: LUNCH.user, atMs: minutesOn(100), offsetMin: 0, trip: null }];
      await new Promise((resolve) => (commit = resolve));
    })(),
  );
  await vi.waitFor(() => expect(commit).toBeDefined(), 10_000);
  const posted = first.post("/v1/visits", { user: LUNCH.user, place: "quick", at: formatInstant(minutesOn(200)) });
  await sleep(300);
  expect((await second.get("/v1/places/slow")).status).toBe(404);
  commit();
  await Promise.all([slow, posted]);

  const answers = [await ask(first), await ask(second), await whither.preview(LATER)];
  expect(answers.map((answer) => answer.historyLength)).toEqual(Array(3).fill(historyLength + 26));
  expect(answers.map(rankingIn)).toEqual(Array(3).fill(rankingIn(answers[2])));
});

it("resumes on one server what another paused before it died", async () => {
  const { whither, first, second } = await startTwo();
  const { id } = await ask(first, { ...LUNCH, pauseAfter: "intention" });
  first.child.kill("SIGKILL");
  const resumed = (await second.post(`/v1/predictions/${id}/resume`)).body;
  expect(rankingIn(resumed)).toEqual(rankingIn(await whither.preview(LUNCH)));
  const intention = { categories: [{ category: "Gym", probability: 1 }] };
  expect((await second.post(`/v1/predictions/${id}/fork`, { intention })).body.places[0].category).toBe("Gym");
});

it("forgets a user in every server's indexes", async () => {
  const { first, second } = await startTwo();
  await first.post("/v1/visits", { ...LUNCH, place: "theirs-alone", category: "Clinic" });
  expect((await second.get("/v1/lessons")).body.total).toBe(1);
  expect((await first.send("DELETE", `/v1/users/${LUNCH.user}`)).status).toBe(200);
  expect((await ask(second)).historyLength).toBe(0);
  expect((await second.get("/v1/lessons")).body.total).toBe(0);
  expect((await second.get("/v1/places/theirs-alone")).status).toBe(404);
});

it("answers 503 without the password while the database is down, and recovers by itself", async () => {
  const { first, second } = await startTwo();
  const before = rankingIn(await ask(first));

  const statuses = new Set();
  let isLoading = true;
  const load = Array.from({ length: 8 }, async () => {
    while (isLoading) statuses.add((await first.post("/v1/predictions", LATER)).status);
  });
  await sleep(300);
  await postgres.stop("immediate");
  await vi.waitFor(() => expect(statuses).toContain(503), 20_000);
  isLoading = false;
  await Promise.all(load);
  expect([...statuses].filter((status) => status !== 200)).toEqual([503]);

  const refusals = [
    await second.get("/healthz"),
    await second.get("/v1/users"),
    await second.post("/v1/visits", { ...LUNCH, place: "gym-1" }),
    await second.post("/v1/predictions", LUNCH, { accept: "text/event-stream" }),
  ];
  for (const { status, body } of refusals) expect([status, body.error.code]).toEqual([503, "unavailable"]);
  expect(refusals[1].text).toContain("whither:***@127.0.0.1");
  expect(refusals.map(({ text }) => text) + first.log() + second.log()).not.toContain(POSTGRES_PASSWORD);

  await postgres.start();
  for (const server of [first, second]) expect(rankingIn(await ask(server))).toEqual(before);
  expect((await second.post("/v1/visits", { ...LUNCH, place: "gym-1" })).status).toBe(201);
});
