import { isDeepStrictEqual } from "node:util";
import { WhitherError } from "../../domain/errors.ts";
import { formatLocal, MINUTE_MS } from "../../domain/time.ts";
import { counted } from "../../domain/wording.ts";
import { overlaid } from "../places.ts";
import type { StoredVisit } from "../schema.ts";
import type { ImportSource } from "../store.ts";
import { endOf, Matcher, type Retelling, SAME_TIME_MS, within } from "./matching.ts";

const EXAMPLES = 3;
/** With fewer, a user's likenesses count only if the import as a whole retells. */
const OWN_EVIDENCE = 5;

/** What to do about retold visits, by their numbers. */
export class Changes {
  /** Visits of the import that are not to be written. */
  dropped: number[] = [];
  /** Stored visits that the import holds too. */
  repeated: number[] = [];
  /** Stored visits that give way, each with the visit that takes its place. */
  replaced: [stored: number, by: number][] = [];
  /** Stays that stand for both stored and dropped visits, numbered as one of the latter. */
  joined: StoredVisit[] = [];
  counts = { extended: 0, replaced: 0, differing: 0, conflicts: 0 };
  examples: Retelling[] = [];

  add(other: Changes): void {
    for (const list of ["dropped", "repeated", "replaced", "joined"] as const) {
      for (const item of other[list]) (this[list] as unknown[]).push(item);
    }
    for (const name of ["extended", "replaced", "differing", "conflicts"] as const)
      this.counts[name] += other.counts[name];
    this.examples = [...this.examples, ...other.examples].slice(0, EXAMPLES);
  }
}

/** The stay that covers all of these. The stored start stands unless the new one is plainly earlier. */
function union({ told, stored }: Retelling): StoredVisit {
  const [first, earliest] = [stored[0]!, told[0]!];
  const { atMs, offsetMin } = earliest.atMs < first.atMs - SAME_TIME_MS ? earliest : first;
  const untilMs = [...told, ...stored].reduce((latest, visit) => Math.max(latest, endOf(visit)), atMs);
  return { ...overlaid(earliest, first), atMs, offsetMin, untilMs, trip: first.trip };
}

function merge(retelling: Retelling, changes: Changes): void {
  const { told, stored } = retelling;
  const [first, earliest] = [stored[0]!, told[0]!];
  const stay = union(retelling);
  for (const { seq } of told) changes.dropped.push(seq);
  const isSameLength = told.length === 1 && endOf(earliest) - earliest.atMs === endOf(first) - first.atMs;
  const isCopy = isSameLength && Math.abs(earliest.atMs - first.atMs) <= SAME_TIME_MS;
  if (stored.length === 1 && (isCopy || (stay.atMs === first.atMs && endOf(stay) === endOf(first)))) {
    changes.repeated.push(first.seq);
    if (earliest.offsetMin !== first.offsetMin) changes.counts.differing++;
    return;
  }
  changes.joined.push(stay);
  for (const { seq } of stored) changes.replaced.push([seq, stay.seq]);
  changes.counts.extended += told.length;
}

const isSameRow = (one: StoredVisit, other: StoredVisit) => isDeepStrictEqual({ ...one, seq: 0 }, { ...other, seq: 0 });

function decide(retelling: Retelling, retold: ImportSource["retold"], changes: Changes): void {
  const { told, stored, agrees } = retelling;
  if (retold === "replace" && !(told.length + stored.length === 2 && isSameRow(told[0]!, stored[0]!))) {
    for (const { seq } of stored) changes.replaced.push([seq, told[0]!.seq]);
    changes.counts.replaced += stored.length;
  } else if (retold === "keep-both") {
    // A workspace cannot hold two visits with the same user, place and start.
    if (agrees && told[0]!.atMs === stored[0]!.atMs) merge(retelling, changes);
  } else if (agrees) merge(retelling, changes);
  else if (changes.counts.conflicts++ < EXAMPLES) changes.examples.push(retelling);
}

/** No coincidence makes these: the same place, and the same instant or clock reading, or time spent there. */
function isCertain({ told: [told], stored: [stored], agrees }: Retelling): boolean {
  const [apartMs, offsetsMs] = [told!.atMs - stored!.atMs, (stored!.offsetMin - told!.offsetMin) * MINUTE_MS];
  const isStay = told!.untilMs != null || stored!.untilMs != null;
  return told!.place === stored!.place && (apartMs === 0 || apartMs === offsetsMs || (agrees && isStay));
}

function refusal({ counts, examples }: Changes): WhitherError {
  const tell = (visit: StoredVisit) => `"${visit.place}" at ${formatLocal(visit)}`;
  const lines = examples.map(
    ({ told: [told], stored: [stored] }) => `  "${told!.user}": stored as ${tell(stored!)}, now ${tell(told!)}\n`,
  );
  return new WhitherError(
    "overlap",
    `This import retells ${counted(counts.conflicts, "stored visit")} at another time or place, so nothing was imported. For example:\n${lines.join("")}Give`,
    "--replace to take the new telling in place of the stored one, or --keep-both if they are different visits.",
  );
}

/**
 * Works out what an import changes. Two logs of one life show a few likenesses by chance, such as a repeat check-in,
 * so likenesses count only where they explain most of the time that the logs share: of one user, or of them all.
 */
export async function changesFor(
  users: AsyncIterable<{ told: StoredVisit[]; stored: StoredVisit[] }>,
  retold: ImportSource["retold"],
): Promise<Changes> {
  const matcher = new Matcher();
  const [changes, doubtful] = [new Changes(), new Changes()];
  const all = { alike: 0, shared: 0 };
  for await (const { told: given, stored } of users) {
    const seen = new Set<string>();
    const told = given.filter(({ atMs, place, seq }) => {
      const isFirst = seen.size < seen.add(`${atMs} ${place}`).size;
      if (!isFirst) changes.dropped.push(seq);
      return isFirst;
    });
    const retellings = matcher.match(told, stored);
    const shared = Math.min(within(told, stored).length, within(stored, told).length);
    const retells = retellings.length >= Math.max(OWN_EVIDENCE, shared / 2);
    for (const retelling of retellings) decide(retelling, retold, retells || isCertain(retelling) ? changes : doubtful);
    all.alike += retellings.length;
    all.shared += shared;
  }
  if (all.alike >= all.shared / 2) changes.add(doubtful);
  if (changes.counts.conflicts > 0) throw refusal(changes);
  return changes;
}
