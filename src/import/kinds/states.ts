import { getOrCreate } from "../../collections/tally.ts";
import type { Visit } from "../../domain/visit.ts";
import { type Columns, type Given, mostlyIn, valuesIn } from "../columns.ts";
import { rolesOf, simplified } from "../header-names.ts";
import { cellAt } from "../place-cells.ts";
import type { Stay } from "../stays/stay.ts";

// A log of changes says where someone is from now on: a state such as "Office", or an event such as "exit".

/** "silent" says nothing of where they are, as when a phone is off. */
export type Presence = "there" | "away" | "silent";

const AWAY = /^(nothome|away|notset|moving|driving)$/;
const SILENT = /^(unavailable|unknown|none|null|offline|)$/;
const ENTER = /^(geofence)?(enter(ed)?|entry|arriv(e|ed|al)|in|check(ed)?in)$/;
const EXIT = /^(geofence)?(exit(ed)?|leave|left|depart(ed|ure)?|out|check(ed)?out)$/;

/** The column of states or of events, if the table is a log of changes. A state is also the place. */
export function changeColumns(header: string[], sample: string[][], columns: Columns, given: Given): Columns {
  const holds = (at: number, words: RegExp) => valuesIn(sample, at).some((cell) => words.test(simplified(cell)));
  const event = header.findIndex(
    (title, at) =>
      rolesOf(title).has("event") &&
      holds(at, ENTER) &&
      holds(at, EXIT) &&
      mostlyIn(sample, at, (cell) => ENTER.test(simplified(cell)) || EXIT.test(simplified(cell))),
  );
  const titled = header.findIndex((title, at) => rolesOf(title).has("state") && at !== event);
  const place = columns.state ?? columns.place ?? (given.place === "" || titled < 0 ? undefined : titled);
  if (event >= 0) return { event, ...(place !== undefined && { place }) };
  if (place === undefined) return {};
  // Only "not_home" is never the name of a place. Other words for absence count under a header such as "state".
  const isState = place === columns.state || holds(place, place === titled ? AWAY : /^nothome$/);
  return isState ? { place, state: place } : {};
}

export function presenceIn(row: string[], { state, event }: Columns): Presence {
  const word = simplified(cellAt(row, state ?? event));
  if (state === undefined) return EXIT.test(word) ? "away" : "there";
  return AWAY.test(word) ? "away" : SILENT.test(word) ? "silent" : "there";
}

/** Gathers changes, in any order and from any number of files. */
export class Changes {
  readonly #byUser = new Map<string, { visit: Visit; presence: Presence; isState: boolean }[]>();

  /** An exit ends only a stay at its own place, while a state of absence ends any. */
  add(visit: Visit, presence: Presence, isState: boolean): void {
    getOrCreate(this.#byUser, visit.user, () => []).push({ visit, presence, isState });
  }

  /** A stay lasts until the next change. A silence inside it does not part it, and one after it is its end. */
  *stays(): Iterable<Stay> {
    for (const changes of this.#byUser.values()) {
      let stay: Stay | undefined;
      let silentMs: number | undefined;
      let openStart = true;
      for (const { visit, presence, isState } of changes.sort((a, b) => a.visit.atMs - b.visit.atMs)) {
        const samePlace = visit.place === stay?.place;
        if (presence === "silent") silentMs ??= visit.atMs;
        else if (presence === "there" && samePlace && isState) silentMs = undefined;
        else if (presence === "there" || samePlace || isState) {
          // Entering a place twice over means that an exit was missed, at a time that is not known.
          if (stay) yield { ...stay, untilMs: isState || presence === "away" ? (silentMs ?? visit.atMs) : null };
          stay = presence === "there" ? { ...visit, openStart: openStart && isState } : undefined;
          [silentMs, openStart] = [undefined, false];
        }
      }
      if (stay) yield stay;
    }
  }
}
