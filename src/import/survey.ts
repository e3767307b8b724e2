import { WhitherError } from "../domain/errors.ts";
import type { PlaceEntry } from "../domain/visit.ts";
import { readingOf } from "./choose-reading.ts";
import { emptyTally, type Tally } from "./each-row.ts";
import { type Source, Sources } from "./files/sources.ts";
import { Text } from "./files/text.ts";
import { SAVE_AS, tablesOf } from "./formats/recognise.ts";
import { hasRole } from "./header-names.ts";
import { type KnownFormat, knownByHeader } from "./known-formats.ts";
import type { Settings } from "./options.ts";
import { joinGeo, placesBeside, placesUnder } from "./read-places.ts";
import type { Reading } from "./reading.ts";
import { badFile, NotVisits, PlacesOnly } from "./refusals.ts";
import { sampleOf, type Table } from "./table.ts";

/** What some paths hold, worked out before a single visit is written. */
export interface Survey {
  readings: (Reading & { text: Text })[];
  /** From `--places`, or else from tables of places among the files. */
  places: PlaceEntry[];
  placesTally: Tally;
  passedOver: NotVisits[];
  close(): void;
}

interface Found {
  text: Text;
  table: Table;
  known: KnownFormat | undefined;
}

const namesUsers = ({ header }: Table) => hasRole(header, "user") && hasRole(header, "time", "date");

function nothingIn(paths: string[], passedOver: NotVisits[]): Error {
  if (passedOver.length === 1) return passedOver[0]!;
  const recognised = passedOver.filter((refusal) => refusal.recognised);
  const likeliest = [...recognised, ...passedOver.filter((refusal) => !refusal.recognised)].slice(0, 4);
  const reasons = likeliest.map(({ file, reason }) => ` ${file} ${reason}.`).join("");
  return badFile(`No visits were found in ${paths.join(", ")}.${reasons}`, recognised[0]?.remedy ?? SAVE_AS);
}

/** The app whose whole export is among the tables: by its visits, or failing those by its track. */
function accountIn(all: Found[]): Found | undefined {
  const own = all.filter(({ known }) => known?.account);
  return own.find(({ known }) => known!.rows !== "fixes") ?? own[0];
}

/** Why a table is passed over for the sake of another, if it is. */
function outrankedIn(all: Found[]): (found: Found) => string | undefined {
  const account = accountIn(all)?.known;
  const inFolder = accountIn(all.filter(({ text }) => !text.source.named))?.known;
  return ({ text, table, known }) => {
    // An account's export also has the track behind its visits, and photos, tips and reviews with times and places.
    const unnamed = inFolder && !text.source.named;
    const isOther = known?.account
      ? unnamed && known.rows === "fixes" && inFolder.rows !== "fixes"
      : (account && table.aside) || (unnamed && !known?.personal && !hasRole(table.header, "user"));
    if (isOther || (unnamed && inFolder.rows !== "fixes" && known?.rows === "fixes")) {
      return `lies beside a ${account!.name} export and is not its visits`;
    }
    if (
      text.source.workbook &&
      !namesUsers(table) &&
      all.some((other) => other.text === text && namesUsers(other.table))
    ) {
      return "is a sheet with no visits by users, unlike another";
    }
    return undefined;
  };
}

/** First rows from the tables that share a header, if several do. */
function samplerOf(all: Found[]): (table: Table) => Promise<string[][]> {
  const samples = new Map<string, string[][]>();
  return async ({ header }) => {
    const key = header.join("\n");
    const alike = samples.has(key) ? [] : all.filter(({ table }) => table.header.join("\n") === key);
    const sample = samples.get(key) ?? [];
    for (const { table } of alike.length > 1 ? alike : [])
      if (sample.length < 1000) sample.push(...(await sampleOf(table)));
    samples.set(key, sample);
    return sample;
  };
}

async function readAll(paths: string[], sources: Sources, settings: Settings) {
  const refusals = new Map<NotVisits, Source>();
  const noting = (source: Source) => (error: unknown) => {
    if (!(error instanceof NotVisits)) throw error;
    refusals.set(error, source);
  };
  const all: Found[] = [];
  const faulty = new Map<Source, WhitherError>();
  for (const path of paths) {
    for await (const source of sources.under(path)) {
      const text = new Text(source, settings.encoding);
      const tables = await tablesOf(text, settings).catch((error) => {
        if (source.named || !(error instanceof WhitherError) || error.code !== "limit-exceeded")
          return noting(source)(error);
        faulty.set(source, error);
      });
      for (const table of tables ?? []) all.push({ text, table, known: table.known ?? knownByHeader(table) });
    }
  }
  for (const [source, error] of faulty) {
    // A whole account's export holds mail and more, which is no reason to refuse its visits.
    if (!accountIn(all)) throw error;
    noting(source)(new NotVisits(source.name, `was not read (${error.message})`, ""));
  }
  const [outranked, alike] = [outrankedIn(all), samplerOf(all)];
  const readings: Survey["readings"] = [];
  const joined = new Set<string | undefined>([settings.places]);
  for (const found of all) {
    const { text, table, known } = found;
    const reason = outranked(found);
    if (reason) noting(text.source)(new NotVisits(table.name, reason, "Import it by itself."));
    const reading = !reason && (await readingOf(table, known, settings, () => alike(table)).catch(noting(text.source)));
    if (!reading) continue;
    if (known?.name === "LibCity")
      joined.add(
        await joinGeo(
          reading,
          all.map((one) => one.table),
          sources,
          settings,
        ),
      );
    readings.push({ ...reading, text });
  }
  for (const [refusal, source] of refusals) {
    const hasOtherSheet = source.workbook && readings.some(({ text }) => text.source === source);
    if (source.named && !refusal.recognised && !hasOtherSheet) throw refusal;
  }
  if (readings.length === 0) throw nothingIn(paths, [...refusals.keys()]);
  return { readings, passedOver: [...refusals.keys()].filter(({ file }) => !joined.has(file)) };
}

export async function survey(paths: string[], settings: Settings): Promise<Survey> {
  const sources = new Sources();
  try {
    const { readings, passedOver } = await readAll(paths, sources, settings);
    const placesTally = emptyTally();
    const found = { readings, passedOver, placesTally, close: () => sources.close() };
    if (settings.places !== undefined)
      return { ...found, places: await placesUnder(settings.places, settings, placesTally) };
    for (const refusal of passedOver) {
      const places = refusal instanceof PlacesOnly && (await placesBeside(refusal.table, readings, settings));
      if (places) return { ...found, places, passedOver: passedOver.filter((other) => other !== refusal) };
    }
    return { ...found, places: [] };
  } catch (error) {
    sources.close();
    throw error;
  }
}
