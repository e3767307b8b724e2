import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";
import pg from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { openPool } from "../../src/store/postgres-pool.ts";
import { POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { storeConformance } from "./conformance/index.ts";
import { expectForgotten } from "./forgetting.ts";
import { allVisits, opened, visit } from "./samples.ts";
import { thread } from "./threads.ts";

const postgres = await startPostgres();
afterAll(() => postgres.close());

storeConformance(postgres.freshUrl);

async function expectRefusal(attempt, code, password = POSTGRES_PASSWORD) {
  const error = await attempt.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ name: "WhitherError", code });
  expect(inspect(error, { depth: 9 })).not.toContain(password);
}

test("is unavailable while the database is down, loses no visit, and goes on by itself afterwards", async () => {
  const url = await postgres.freshUrl();
  const store = await opened(url);
  await store.addVisits([[visit("a", "p", 1)]]);
  async function* interrupted() {
    yield Array.from({ length: 15_000 }, (_, at) => visit("b", "p", at));
    await postgres.stop("immediate");
    yield Array.from({ length: 15_000 }, (_, at) => visit("c", "p", at));
  }
  await expectRefusal(store.addVisits(interrupted()), "unavailable");
  await expectRefusal(store.revision(), "unavailable");
  await expectRefusal(store.checkpointer.getTuple(thread("t")), "unavailable");
  await expectRefusal(openStore(url), "unavailable");
  await postgres.start();
  await store.addVisits([[visit("a", "p", 2)]]);
  await postgres.restart();
  expect(await allVisits(store)).toEqual([visit("a", "p", 1), visit("a", "p", 2)]);
});

test("goes on reading while more writes than it has connections wait for another process's import", async () => {
  const url = await postgres.freshUrl();
  const [importer, store] = await Promise.all([opened(url), opened(url)]);
  let posted = [];
  async function* slow() {
    yield [visit("imported", "p", 1)];
    posted = Array.from({ length: 30 }, (_, at) => store.addVisits([[visit("posted", "p", at)]]));
    await setImmediate();
    expect((await store.revision()).visits).toBe(0);
  }
  await importer.addVisits(slow());
  await Promise.all(posted);
  expect(await allVisits(store)).toHaveLength(31);
});

test("takes a deadlock for something to try again", async () => {
  const pool = openPool(await postgres.freshUrl());
  onTestFinished(() => pool.end());
  await expectRefusal(pool.query("do $$ begin raise deadlock_detected; end $$"), "unavailable");
});

test("explains a wrong password, database or URL without showing the password", async () => {
  const url = await postgres.freshUrl();
  await expectRefusal(openStore(url.replace(POSTGRES_PASSWORD, "p@ss:word")), "workspace", "ss:word");
  await expectRefusal(openStore(`${url}_none?password=${POSTGRES_PASSWORD}`), "workspace");
  await expectRefusal(openStore(url.replace(POSTGRES_PASSWORD, "sec/ret")), "invalid-input", "sec/");
  await expectRefusal(openStore(url.replace("postgres:", "mysql:")), "invalid-input");
  expect((await (await opened(url)).status()).location).toBe(url.replace(POSTGRES_PASSWORD, "***"));
});

test("refuses text that PostgreSQL cannot hold, and stays usable", async () => {
  const store = await opened(await postgres.freshUrl());
  await expectRefusal(store.addVisits([[visit("a\u0000", "p", 1)]]), "invalid-input");
  expect(await allVisits(store)).toEqual([]);
});

test("after forget, no byte in the database's data files gives the user or their own place away", async () => {
  const url = await postgres.freshUrl();
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  const { rows } = await client.query("select oid from pg_database where datname = current_database()");
  await expectForgotten(url, join(postgres.folder, "base", String(rows[0].oid)), () => client.query("checkpoint"));
});
