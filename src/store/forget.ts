import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { type SqlBool, sql } from "kysely";
import type { ImportRecord } from "../domain/corrections.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { Backend } from "./backend.ts";
import { deleteWhere, quoting, runsWhere, type Verdict, wholeWords } from "./holders.ts";
import { holdingsOfLesson } from "./holdings.ts";
import type { Replaced } from "./imports/replaced.ts";
import { conditionsOf, joinSpans } from "./imports/spans.ts";
import { factsOf, type Loss, settleLoss } from "./loss.ts";
import { dropRuns } from "./prune.ts";
import { countVisits, deleteVisits } from "./removal.ts";
import { type Database, mentions, type Tables } from "./schema.ts";
import type { Forgotten, Revision } from "./store.ts";
import { forgetStudioThreads } from "./studio-threads.ts";
import { hasUser } from "./visits.ts";
import { chunksOf, write } from "./write.ts";

/** Where imports leave their rejected rows. One may be anyone's: that it could not be read is why it is there. */
const REJECTS_FILES = /^rejected(-\d+)?\.csv$/;
const NOTHING = { visits: 0, places: 0, lessons: 0, predictions: 0, replies: 0, fitted: [] };

async function isKnown(db: Database, user: string): Promise<boolean> {
  const isAmong = mentions("users", user);
  const { rows } = await sql`select 1 from lessons where user_id = ${user}
    union all select 1 from replaced where user_id = ${user} union all select 1 from zones where user_id = ${user}
    union all select 1 from corrections where ${isAmong}
    union all select 1 from replies where ${isAmong} union all select 1 from fitted where ${isAmong}
    limit 1`.execute(db);
  return rows.length > 0 || hasUser(db, user);
}

/** Deletes what was said of places that nobody has visited now, and the merged places that only this user had. */
async function dropCorrections(trx: Database, user: string, loss: Loss): Promise<void> {
  const theirs = trx.selectFrom("corrections").select(["place_id", "users"]).where(mentions("users", user));
  for (const { place_id, users } of await theirs.execute()) {
    const others = JSON.stringify(JSON.parse(users!).filter((other: string) => other !== user));
    await trx.updateTable("corrections").set({ users: others }).where("place_id", "=", place_id).execute();
  }
  // Corrections outlast an undone import, so some may be of places that this user had visited before.
  const unvisited = sql<SqlBool>`users = '[]' or coalesce(merged_into, place_id) not in (select place_id from visits)`;
  const dropped = await trx.deleteFrom("corrections").where(unvisited).returningAll().execute();
  for (const { place_id: place, name, category } of dropped) {
    loss.places.add(place);
    loss.touched.add(place);
    if (name !== null) loss.names.add(name);
    if (category !== null) loss.categories.add(category);
  }
}

/** Deletes a user's visits, those set aside too, and the places that only they made. */
async function dropVisits(trx: Database, revision: Revision, user: string) {
  const picks = [sql<SqlBool>`user_id = ${user}`];
  const facts = await factsOf(trx, picks);
  for (const { json } of await trx.deleteFrom("replaced").where("user_id", "=", user).returning("json").execute()) {
    facts.add((JSON.parse(json) as Replaced).visit);
  }
  const visits = await deleteVisits(trx, revision, picks);
  const loss = await settleLoss(trx, revision, facts);
  await dropCorrections(trx, user, loss);
  for (const chunk of chunksOf([...loss.places])) {
    await trx.deleteFrom("listings").where("place_id", "in", chunk).execute();
  }
  if (loss.categories.size > 0) {
    const [visited, listed, set] = (["visits", "listings", "corrections"] as const).map((table) =>
      trx.selectFrom(table).select("category"),
    );
    for (const { category } of await visited!.union(listed!).union(set!).execute()) loss.categories.delete(category!);
  }
  await trx.deleteFrom("zones").where("user_id", "=", user).execute();
  return { visits, loss };
}

/** The others who have been to a place that lost a detail. Their reasons, prompts and lessons may name it anywhere. */
async function witnessesOf(trx: Database, { places, touched }: Loss): Promise<Set<string | null>> {
  const witnesses = new Set<string | null>();
  for (const chunk of chunksOf([...touched].filter((place) => !places.has(place)))) {
    const rows = await trx.selectFrom("visits").select("user_id").distinct().where("place_id", "in", chunk).execute();
    for (const { user_id } of rows) witnesses.add(user_id);
  }
  return witnesses;
}

/** Takes the user out of what is kept for undoing the imports of others, and out of the names of files. */
async function cleanImports(trx: Database, user: string, loss: Loss, isDoomed: (row: Tables["lessons"]) => boolean) {
  const derived = sql<SqlBool>`json like '%"borrowed"%' or json not like '%"lessons":[]}'`;
  for (const { seq, json } of await trx.selectFrom("replaced").select(["seq", "json"]).where(derived).execute()) {
    const { visit, lessons }: Replaced = JSON.parse(json);
    const left = {
      visit: loss.returned(visit, visit.borrowed ?? []),
      lessons: lessons.filter((row) => !isDoomed(row)),
    };
    await trx
      .updateTable("replaced")
      .set({ json: JSON.stringify(left) })
      .where("seq", "=", seq)
      .execute();
  }
  for (const { id, json, own, repeated } of await trx.selectFrom("imports").selectAll().execute()) {
    const record: ImportRecord = JSON.parse(json);
    const picks = conditionsOf(joinSpans(JSON.parse(own), JSON.parse(repeated)));
    const isEmpty = (await countVisits(trx, picks)) + (await countVisits(trx, picks, "replaced")) === 0;
    const files = record.files.filter((file) => !isEmpty && !wholeWords([user]).test(file));
    await trx
      .updateTable("imports")
      .set({ json: JSON.stringify({ ...record, files }) })
      .where("id", "=", id)
      .execute();
  }
}

function dropUser(backend: Backend, user: string) {
  return write(backend.db, async (trx, revision) => {
    await trx.updateTable("workspace").set({ leftovers: "forget" }).execute();
    const { visits, loss } = await dropVisits(trx, revision, user);
    const witnesses = await witnessesOf(trx, loss);
    const quotes = quoting([...loss.places, ...loss.names, ...loss.categories]);
    const isTheirs: Verdict = (owner, holds) =>
      owner === user ||
      holds.users.includes(user) ||
      holds.places.some((place) => loss.touched.has(place)) ||
      holds.categories.some((category) => loss.categories.has(category));
    function isDoomed({ json }: Tables["lessons"]): boolean {
      const lesson: Lesson = JSON.parse(json);
      return isTheirs(lesson.user, holdingsOfLesson(lesson)) || (witnesses.has(lesson.user) && quotes(lesson.text));
    }
    const isAmong = ({ users }: { users: string }) => JSON.parse(users).includes(user);

    const lessons = await deleteWhere(trx, "lessons", "id", isDoomed);
    const fitted = await deleteWhere(trx, "fitted", "kind", isAmong);
    const replies = await deleteWhere<Tables["replies"]>(
      trx,
      "replies",
      "key",
      (row) => isAmong(row) || quotes(JSON.parse(row.json)),
    );
    const runs = await runsWhere(backend, trx, (owner, holds) => witnesses.has(owner) || isTheirs(owner, holds));
    const predictions = await dropRuns(backend, trx, runs);
    await cleanImports(trx, user, loss, isDoomed);
    revision.unlearned++;
    revision.fitted++;
    revision.zones++;
    revision.epoch++;
    return { visits, places: loss.places.size, lessons: lessons.length, predictions, replies: replies.length, fitted };
  });
}

/** Removes what lies outside the tables. It may be repeated after a failure. */
async function sweep(backend: Backend): Promise<void> {
  await backend.cancelQueued?.();
  const { folder } = backend;
  for (const name of folder ? await readdir(folder) : []) if (REJECTS_FILES.test(name)) await rm(join(folder!, name));
}

/** Deletes by the record of whose data each stored thing holds. For an unknown user, nothing stored changes. */
export async function forget(backend: Backend, user: string): Promise<Forgotten> {
  const { db } = backend;
  const { leftovers } = await db.selectFrom("workspace").select("leftovers").executeTakeFirstOrThrow();
  const known = await isKnown(db, user);
  const studioThreads = known && (await forgetStudioThreads(backend.location));
  // A queued evaluation may hold visits that were never stored. It also goes first, or a worker could cache a reply
  // about this user just after the others went.
  await backend.cancelQueued?.();
  const dropped = known ? await dropUser(backend, user) : NOTHING;
  if (known || leftovers === "forget") await sweep(backend);
  if (known || leftovers) {
    await db.deleteFrom("edits").execute();
    await backend.index?.remove();
    await backend.compact().catch((cause: unknown) => {
      if (!(cause instanceof WhitherError)) throw cause;
      const state = "The rows are deleted, but their bytes are still on the disk: the same `forget` will finish that.";
      throw new WhitherError(cause.code, cause.message, state, { cause });
    });
    await db.updateTable("workspace").set({ leftovers: null }).execute();
  }
  const kept = await db.selectFrom("fitted").select("kind").orderBy("kind").execute();
  const beyondReach = [
    "The files that were imported, exports, run logs and backups.",
    "The threads of a dev server that `whither studio` did not start, and anything already sent to a model or a tracer.",
    ...kept.map(
      ({ kind }) => `The "${kind}" weights, which hold no ids but may have learned from this user, until the next fit.`,
    ),
    ...backend.beyondReach,
  ];
  return { user, ...dropped, studioThreads, finishedEarlier: leftovers === "forget", beyondReach };
}
