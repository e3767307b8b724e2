import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { WhitherError } from "../domain/errors.ts";
import type { Backend } from "./backend.ts";
import { openBackend } from "./open.ts";
import { type Database, VISIT_COLUMNS, type VisitRow } from "./schema.ts";
import { statusOf } from "./status.ts";
import type { Status } from "./store.ts";
import { REVISION_COLUMNS, selectRevision, write } from "./write.ts";

const PAGE_ROWS = 500;
const PAGE_VISITS = 50_000;
/** Each table but the visits, with the key by which it is paged. */
const KEYS = {
  listings: "seq",
  corrections: "place_id",
  imports: "id",
  zones: "seq",
  replaced: "seq",
  lessons: "seq",
  fitted: "kind",
  predictions: "seq",
  transcripts: "id",
  replies: "key",
} as const;

/** The target numbers these rows itself, so that its counters are right afterwards. */
const SELF_NUMBERED = ["listings", "zones", "predictions"];

/** The two savers lay their tables out differently, so threads go through LangGraph's own interface. */
async function copyThread(from: BaseCheckpointSaver, to: BaseCheckpointSaver, id: string): Promise<void> {
  for await (const { config, parentConfig, checkpoint, metadata, pendingWrites = [] } of from.list({
    configurable: { thread_id: id },
  })) {
    const parent = {
      configurable: { ...config.configurable, checkpoint_id: parentConfig?.configurable?.checkpoint_id },
    };
    await to.put(parent, checkpoint, metadata!, checkpoint.channel_versions);
    for (const task of new Set(pendingWrites.map(([owner]) => owner))) {
      const writes = pendingWrites.filter(([owner]) => owner === task);
      await to.putWrites(
        config,
        writes.map(([, channel, value]) => [channel, value]),
        task,
      );
    }
  }
}

async function* visitsUpTo(source: Backend, last: number): AsyncIterable<VisitRow[]> {
  const all = source.db.selectFrom("visits").select(VISIT_COLUMNS).orderBy("seq");
  for (let after = 0; after < last; after += PAGE_VISITS) {
    yield await source.visitRows(
      all
        .where("seq", ">", after)
        .where("seq", "<=", Math.min(last, after + PAGE_VISITS))
        .compile(),
    );
  }
}

async function copyTable(from: Database, trx: Database, table: keyof typeof KEYS, lastLesson: number): Promise<void> {
  const key = KEYS[table];
  const first = from
    .selectFrom(table)
    .selectAll()
    .orderBy(key)
    .limit(PAGE_ROWS)
    .$if(table === "lessons", (all) => all.where("seq", "<=", lastLesson));
  for (
    let rows = await first.execute();
    rows.length > 0;
    rows = await first.where(key, ">", rows.at(-1)![key]).execute()
  ) {
    await trx
      .insertInto(table)
      .values(SELF_NUMBERED.includes(table) ? rows.map(({ seq, ...row }) => row) : rows)
      .execute();
  }
}

async function copy(source: Backend, target: Backend): Promise<void> {
  const refuseUsed = async (db: Database) => {
    for (const table of ["visits", ...(Object.keys(KEYS) as (keyof typeof KEYS)[])] as const) {
      if (!(await db.selectFrom(table).selectAll().limit(1).executeTakeFirst())) continue;
      throw new WhitherError(
        "workspace",
        `The workspace ${target.location} is not empty.`,
        "Copy to a new folder or database.",
      );
    }
  };
  await refuseUsed(target.db);
  const copied = await selectRevision(source.db);
  // Threads go first. Until the transaction below commits, the target counts as empty and the copy can be repeated.
  for (const { id } of await source.db.selectFrom("predictions").select("id").execute()) {
    await copyThread(source.checkpointer, target.checkpointer, id);
  }
  await write(target.db, async (trx, revision) => {
    await refuseUsed(trx);
    await target.loadVisits(trx, visitsUpTo(source, copied.visits));
    for (const table of Object.keys(KEYS) as (keyof typeof KEYS)[])
      await copyTable(source.db, trx, table, copied.lessons);
    if ((await selectRevision(source.db)).epoch !== copied.epoch) {
      throw new WhitherError(
        "workspace",
        `Visits were removed or changed in ${source.location} during the copy.`,
        "Copy again, to a new target.",
      );
    }
    for (const column of REVISION_COLUMNS) revision[column] = Math.max(revision[column], copied[column]);
    revision.epoch++;
  });
}

/**
 * Copies a whole workspace into a new or empty one. Either may be a folder or a postgres:// URL.
 *
 * @example
 * await copyWorkspace(".whither", "postgres://whither@db.internal/whither");
 */
export async function copyWorkspace(from: string, to: string): Promise<Status> {
  const source = await openBackend(from, { create: false, readOnly: true });
  let target: Backend | undefined;
  try {
    target = await openBackend(to, { create: true });
    await copy(source, target);
    return await statusOf(target);
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}
