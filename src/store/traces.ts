import type { Database } from "./schema.ts";
import { chunksOf } from "./write.ts";

const WORD_COLUMNS = ["place_id", "name", "category"] as const;

/** Long enough, and not a small number, so that finding it in a sentence means something. */
const isDistinctive = (word: string) =>
  /^[\d\s.,-]*$/.test(word) ? word.length >= 7 : word.length >= 4 || /\P{ASCII}/u.test(word);

/** A pattern for any of some words, as JSON writes them. */
function anyOf(words: Iterable<string>): string {
  return (
    [...words]
      .map((word) =>
        JSON.stringify(word)
          .slice(1, -1)
          .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
      )
      .join("|") || "(?!)"
  );
}

const inProse = (words: Iterable<string>) => String.raw`(?<!(?<!\\)[A-Za-z0-9])(?:${anyOf(words)})(?![A-Za-z0-9])`;

/** The words that a workspace knew through one user alone: the ids, names and categories of places. */
export interface Traces {
  places: string[];
  /** Whether some JSON mentions any of them, or is about the user. */
  foundIn(json: string): boolean;
}

async function distinctWords(trx: Database, column: (typeof WORD_COLUMNS)[number], user?: string): Promise<string[]> {
  const visits = trx.selectFrom("visits").$if(user !== undefined, (all) => all.where("user_id", "=", user!));
  const listed = trx.selectFrom("listings").where("place_id", "in", visits.select("place_id"));
  const rows = await visits
    .select(`${column} as word`)
    .union(listed.select(`${column} as word`))
    .execute();
  return rows.flatMap(({ word }) => word ?? []);
}

/** Deletes a user's visits and the places that nobody else visited, and returns what else would give them away. */
export async function dropVisits(trx: Database, user: string): Promise<Traces & { visits: number }> {
  const own: Set<string>[] = [];
  for (const column of WORD_COLUMNS) own.push(new Set(await distinctWords(trx, column, user)));
  const { numDeletedRows } = await trx.deleteFrom("visits").where("user_id", "=", user).executeTakeFirst();

  const surviving: string[][] = [];
  for (const column of WORD_COLUMNS) surviving.push(numDeletedRows > 0 ? await distinctWords(trx, column) : []);
  for (const [at, words] of surviving.entries()) for (const word of words) own[at]!.delete(word);
  const places = [...own[0]!];
  for (const chunk of chunksOf(places)) await trx.deleteFrom("listings").where("place_id", "in", chunk).execute();

  // A name such as "Home" may live on inside another's "Home (private)". Then it gives nothing away by itself.
  const shared = new Set(surviving.flat());
  const words = own.flatMap((set) => [...set]).filter((word) => !shared.has(word));
  const distinctive = new Set([...words, user].filter(isDistinctive));
  for (const [found] of JSON.stringify([...shared]).matchAll(new RegExp(inProse(distinctive), "g"))) {
    distinctive.delete(JSON.parse(`"${found}"`));
  }
  // A user id that is a plain word, such as "local", would be found in everyone's rows.
  if (/^[A-Za-z]{1,10}$/.test(user)) distinctive.delete(user);
  // Another user may have the same id as one of these places.
  const pattern = new RegExp(
    `(?<!"user":)"(?:${anyOf([...places, ...words])})"|"user":"(?:${anyOf([user])})"|${inProse(distinctive)}`,
  );
  return { visits: Number(numDeletedRows), places, foundIn: (json) => pattern.test(json) };
}
