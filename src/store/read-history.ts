import type { PlaceEntry, Visit } from "../domain/visit.ts";
import { History, mostEdits } from "../history/history.ts";
import { buildIndex, inMemory } from "../history/index/build.ts";
import { Columns } from "../history/index/columns.ts";
import { describer } from "../history/stops.ts";
import { giveWay } from "../runtime/give-way.ts";
import type { Backend } from "./backend.ts";
import { type Edit, editsBetween } from "./edits.ts";
import { descriptionsOf, selectMerged } from "./places.ts";
import { VISIT_COLUMNS, visitOf } from "./schema.ts";
import type { ReadHistory, Revision, Span } from "./store.ts";
import { type Basis, openIndex, saveIndex } from "./stored-index.ts";
import { selectRevision } from "./write.ts";

/** Few enough that reading them holds up no request. */
const PAGE_VISITS = 10_000;

/** Visits in the order in which they were written. */
async function* pagesOf(backend: Backend, { after, upTo }: Span): AsyncIterable<Visit[]> {
  const all = backend.db.selectFrom("visits").select(VISIT_COLUMNS).orderBy("seq");
  for (let from = after; from < upTo; from += PAGE_VISITS) {
    const page = all.where("seq", ">", from).where("seq", "<=", Math.min(upTo, from + PAGE_VISITS));
    yield (await backend.visitRows(page.compile())).map(visitOf);
    await giveWay();
  }
}

/** An edit of a visit that the history has not read yet is in that visit's row already. */
function applyEdits(history: History, edits: Edit[], { visits }: Basis): void {
  for (const edit of edits) {
    if ("first" in edit) history.describe(edit.first);
    else if ("removed" in edit) {
      if (edit.removed.seq <= visits) history.remove(edit.removed);
    } else if (edit.ended.seq <= visits) history.setEnd(edit.ended, edit.ended.untilMs);
  }
}

/** Reads the edits and visits of a span, and then changes the history in one go, so that no query meets half of them. */
async function follow(backend: Backend, history: History, from: Basis, upTo: number, edits: Edit[]): Promise<void> {
  const visits: Visit[] = [];
  for await (const page of pagesOf(backend, { after: from.visits, upTo })) visits.push(...page);
  const described: PlaceEntry[] = [...visits, ...edits.flatMap((edit) => ("first" in edit ? [edit.first] : []))];
  if (described.length > 0) {
    Object.assign(
      history.descriptions,
      await descriptionsOf(backend.db, [...new Set(described.map(({ place }) => place))]),
    );
  }
  applyEdits(history, edits, from);
  history.add(visits);
}

/** Builds an index, and stores it if that took long enough to matter. `hasCopies` says that some rows are duplicates. */
export async function indexColumns(backend: Backend, revision: Revision, columns: Columns, hasCopies = false) {
  const order = columns.inTimeOrder();
  const built = buildIndex(
    columns,
    hasCopies ? columns.distinct(order) : order,
    describer(await descriptionsOf(backend.db)),
  );
  if (columns.length > mostEdits(0)) await saveIndex(backend, revision, built);
  return built;
}

/** The edits since a history was read, unless it must be read anew. */
async function editsSince({ db }: Backend, basis: Basis, latest: Revision) {
  return basis.places === latest.places ? editsBetween(db, basis.epoch, latest.epoch) : undefined;
}

const isNear = ({ log }: History, basis: Basis, latest: Revision) =>
  log.edits + latest.visits - basis.visits + latest.epoch - basis.epoch <= mostEdits(log.everyone.length);

async function readAnew(backend: Backend): Promise<ReadHistory> {
  // The index first, so that it is never ahead of the revision.
  const stored = await openIndex(backend);
  const revision = await selectRevision(backend.db);
  const edits = stored && (await editsSince(backend, stored.basis, revision));
  let [columns, after] = [new Columns(), 0];
  if (stored && edits) {
    const history = new History([], stored.index);
    const isEnough = isNear(history, stored.basis, revision);
    await follow(backend, history, stored.basis, isEnough ? revision.visits : 0, edits);
    if (isEnough) return { history, revision };
    [columns, after] = [history.log.columns(), stored.basis.visits];
  }
  for await (const page of pagesOf(backend, { after, upTo: revision.visits })) columns.add(page);
  const built = await indexColumns(backend, revision, columns);
  // Read from its file, it takes no more memory than is used of it.
  const saved = backend.folder && built.layout.rows > mostEdits(0) ? await openIndex(backend) : undefined;
  const isOurs =
    saved?.basis.epoch === revision.epoch &&
    saved.basis.visits === revision.visits &&
    saved.basis.places === revision.places;
  return { history: new History([], isOurs ? saved.index : inMemory(built)), revision };
}

/**
 * A workspace's visits as of now: its index, with the few changes since laid over it. Given what was read before, it
 * brings that up to date if it can. Where the changes are many, it builds and stores a new index.
 */
export async function readHistory(backend: Backend, held?: ReadHistory): Promise<ReadHistory> {
  if (held) {
    const revision = await selectRevision(backend.db);
    const edits = isNear(held.history, held.revision, revision) && (await editsSince(backend, held.revision, revision));
    if (edits) {
      await follow(backend, held.history, held.revision, revision.visits, edits);
      return { history: held.history, revision };
    }
  }
  const read = await readAnew(backend);
  read.history.names.merged = await selectMerged(backend.db);
  return read;
}
