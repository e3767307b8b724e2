import { getOrCreate } from "../../collections/tally.ts";
import type { Trail, View } from "../../domain/view.ts";
import type { Visit } from "../../domain/visit.ts";
import type { VisitLog } from "../../history/visit-log.ts";
import { forEachInSlices } from "../../runtime/give-way.ts";
import { KeyedMutex } from "../../runtime/keyed-mutex.ts";
import type { Revision } from "../../store/store.ts";
import type { Whither } from "../whither.ts";
import { TextIndex } from "./text-index.ts";

/** A search stops counting once it has found this many and filled its page, but never among the first so many ids. */
export const COUNTED = { matches: 1000, ids: 10_000 };
/** After so many further visits the ranking is made again. */
const MAX_LATER_VISITS = 1000;

/** What is listed: places or users. */
export interface Subject {
  /** In order of first visit, each read only when it is asked for. */
  ids(log: VisitLog): Iterable<string>;
  idOf(visit: Visit): string;
  visitsOf(id: string, view: View): Trail | undefined;
  /** What a search looks through. */
  textOf(id: string, view: View): string;
}

/** A further test. It is asked by id only for those that have changed since they were ranked. */
export interface Filter {
  /** The first rank in a range that passes, or the range's end. */
  next(from: number, to: number): number;
  passes(id: string): boolean;
}
const EVERYTHING: Filter = { next: (from) => from, passes: () => true };

export interface Search {
  search: string;
  limit: number;
  offset: number;
  where?: Filter;
  /** Ids that come before all others, the highest number first. */
  pinned?: ReadonlyMap<string, number>;
}

/**
 * Ids ranked by their visits, so that a page costs the same in any workspace. The few that have been visited since are
 * looked at one by one.
 */
export class Listing {
  /** As they stood when the listing was made. */
  readonly ranked: readonly string[];
  readonly changed = new Set<string>();
  readonly #subject: Subject;
  readonly #known: ReadonlySet<string>;
  #texts: Promise<TextIndex> | undefined;

  constructor(subject: Subject, ranked: string[], known: ReadonlySet<string>) {
    this.#known = known;
    this.#subject = subject;
    this.ranked = ranked;
  }

  async find(
    view: View,
    { search, limit, offset, where = EVERYTHING, pinned }: Search,
  ): Promise<{ total: number; ids: string[] }> {
    const { visitsOf, textOf } = this.#subject;
    const wanted = search.toLowerCase();
    const lowerText = (id: string) => textOf(id, view).toLowerCase();
    const apart = new Set([...this.changed, ...(pinned?.keys() ?? [])]);
    const found = [...apart].filter((id) => visitsOf(id, view) && lowerText(id).includes(wanted) && where.passes(id));

    const isAll = wanted === "" && where === EVERYTHING;
    const enough = found.length + offset + limit;
    const countedTo = isAll ? enough : Math.max(COUNTED.matches, enough + 1);
    let total = found.length;
    const take = (rank: number) => {
      const id = this.ranked[rank]!;
      if (!apart.has(id) && total++ < enough) found.push(id);
      return total < countedTo || (!isAll && rank < COUNTED.ids);
    };
    if (wanted === "") {
      const end = this.ranked.length;
      for (let rank = where.next(0, end); rank < end && take(rank); ) rank = where.next(rank + 1, end);
    } else {
      this.#texts ??= TextIndex.of(this.ranked, lowerText);
      (await this.#texts).search(wanted, (rank) => where.next(rank, rank + 1) > rank || take(rank));
    }

    const rows: { id: string; pin: number; visits: number; firstMs: number }[] = [];
    await forEachInSlices(found, (id) => {
      const trail = visitsOf(id, view);
      // It may have lost its last visit meanwhile.
      if (trail?.length) rows.push({ id, pin: pinned?.get(id) ?? 0, visits: trail.length, firstMs: trail.at(0)!.atMs });
    });
    rows.sort((a, b) => b.pin - a.pin || b.visits - a.visits || a.firstMs - b.firstMs);
    const ids = rows.slice(offset, offset + limit).map(({ id }) => id);
    return { total: isAll ? this.ranked.length + this.#added(view) : total, ids };
  }

  /** How many of the changed ids are new. */
  #added(view: View): number {
    return [...this.changed].filter((id) => !this.#known.has(id) && this.#subject.visitsOf(id, view)).length;
  }
}

async function makeListing(subject: Subject, log: VisitLog, view: View): Promise<Listing> {
  const known = new Set<string>();
  const byVisits = new Map<number, string[]>();
  await forEachInSlices(subject.ids(log), (id) => {
    // A visit that arrives meanwhile can shift the list, and so repeat an id.
    if (known.has(id)) return;
    known.add(id);
    getOrCreate(byVisits, subject.visitsOf(id, view)?.length ?? 0, () => []).push(id);
  });
  const groups = [...byVisits].sort(([first], [second]) => second - first).map(([, ids]) => ids);
  // `flat` takes many times as long.
  return new Listing(subject, ([] as string[]).concat(...groups), known);
}

/** Gives a workspace's listing, as of every write so far. A removal or a correction has it made again. */
export function listingOf(subject: Subject): (whither: Whither) => Promise<{ listing: Listing; view: View }> {
  const kept = new WeakMap<object, { listing: Listing; made: Revision; readTo: number }>();
  const makers = new KeyedMutex<Whither>();
  async function current({ store, scenes }: Whither) {
    const revision = await store.revision();
    const { history } = await scenes.current();
    const view = history.before(Infinity);
    let held = kept.get(history);
    const { epoch, places, visits } = revision;
    if (held?.made.epoch !== epoch || held.made.places !== places || visits > held.made.visits + MAX_LATER_VISITS) {
      held = { listing: await makeListing(subject, history.log, view), made: revision, readTo: visits };
      kept.set(history, held);
    }
    if (visits > held.readTo) {
      for await (const page of store.visits({ after: held.readTo, upTo: visits })) {
        for (const visit of page) held.listing.changed.add(subject.idOf(visit));
      }
      held.readTo = visits;
    }
    return { listing: held.listing, view };
  }
  return (whither) => makers.run(whither, () => current(whither));
}
