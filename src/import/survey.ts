import { existsSync } from "node:fs";
import { WhitherError } from "../domain/errors.ts";
import type { PlaceEntry } from "../domain/visit.ts";
import { emptyTally, type Tally } from "./each-row.ts";
import { type Source, Sources } from "./files/sources.ts";
import { Text } from "./files/text.ts";
import { SAVE_AS, tablesOf } from "./formats/recognise.ts";
import { hasRole } from "./header-names.ts";
import type { Settings } from "./options.ts";
import { dataSetOf, type Plan, planOf } from "./plan.ts";
import { placesIn, placesUnder } from "./read-places.ts";
import { badFile, NotVisits } from "./refusals.ts";
import type { Table } from "./table.ts";

/** What some paths hold, worked out before a single visit is written. */
export interface Survey {
  plans: (Plan & { text: Text })[];
  /** The `--places` table. */
  places: PlaceEntry[];
  placesTally: Tally;
  passedOver: NotVisits[];
  close(): void;
}

interface Found {
  text: Text;
  table: Table;
}

const isGeo = ({ table }: Found) => table.header[0]?.trim() === "geo_id";
const namesUsers = ({ header }: Table) => hasRole(header, "user") && hasRole(header, "time", "date");
const stemOf = (name: string) => name.replace(/\.(dyna|geo)(\.\w+)?$/i, "");

/** Joins LibCity's visits to its places: the .geo file among the others, or the one that lies beside them. */
async function joinGeo(
  plan: Plan,
  source: Source,
  all: Found[],
  sources: Sources,
  settings: Settings,
): Promise<Table | undefined> {
  const geos = all.filter(isGeo);
  const beside = `${stemOf(source.name)}.geo`;
  let geo = (
    geos.find(({ table }) => stemOf(table.name) === stemOf(source.name)) ?? (geos.length === 1 ? geos[0] : undefined)
  )?.table;
  const path = settings.places ?? (existsSync(beside) ? beside : undefined);
  if (!geo && path) {
    for await (const one of sources.under(path)) [geo] = await tablesOf(new Text(one, settings.encoding), settings);
  }
  // Its Foursquare times are local, though they end in Z.
  if (/foursquare/i.test(source.name) || geo?.header.includes("venue_category_id")) plan.clock ??= "local";
  if (!geo) return undefined;
  const places = await placesIn(geo, { ...settings, columns: {} }, emptyTally());
  plan.geo = new Map(places.map((entry) => [entry.place, entry]));
  plan.format += ` with ${geo.name}`;
  return geo;
}

function nothingIn(paths: string[], passedOver: NotVisits[]): Error {
  if (passedOver.length === 1) return passedOver[0]!;
  const likeliest = passedOver.toSorted((a, b) => Number(b.recognised) - Number(a.recognised)).slice(0, 4);
  const reasons = likeliest.map(({ file, reason }) => ` ${file} ${reason}.`).join("");
  return badFile(`No visits were found in ${paths.join(", ")}.${reasons}`, SAVE_AS);
}

async function planAll(paths: string[], sources: Sources, settings: Settings) {
  const refusals = new Map<NotVisits, Source>();
  const noting = (source: Source) => (error: unknown) => {
    if (!(error instanceof NotVisits)) throw error;
    refusals.set(error, source);
  };
  const all: Found[] = [];
  const oversized = new Map<Source, WhitherError>();
  for (const path of paths) {
    for await (const source of sources.under(path)) {
      const text = new Text(source, settings.encoding);
      const tables = await tablesOf(text, settings).catch((error) => {
        if (source.named || !(error instanceof WhitherError) || error.code !== "limit-exceeded")
          return noting(source)(error);
        oversized.set(source, error);
      });
      for (const table of tables ?? []) all.push({ text, table });
    }
  }
  const app = all.find(({ table, text }) => table.personal && !text.source.named)?.table.format;
  for (const [source, error] of oversized) {
    // A whole account's export holds mail and more, which is no reason to refuse its visits.
    if (!app) throw error;
    noting(source)(new NotVisits(source.name, `was not read (${error.message})`, ""));
  }
  const plans: Survey["plans"] = [];
  const joined = new Set<string | undefined>([settings.places]);
  for (const { text, table } of all) {
    const { source } = text;
    // An app's export also lists photos, tips and reviews, with times and places that are not visits.
    if (app && !table.personal && !source.named && !hasRole(table.header, "user")) {
      noting(source)(new NotVisits(table.name, `lies beside a ${app} export and is not its visits`, "Name it."));
      continue;
    }
    if (source.workbook && !namesUsers(table) && all.some((other) => other.text === text && namesUsers(other.table))) {
      noting(source)(new NotVisits(table.name, "is a sheet with no visits by users, unlike another", "Save it apart."));
      continue;
    }
    const plan = await planOf(table, settings, settings.places !== undefined).catch(noting(source));
    if (plan && dataSetOf(table) === "LibCity") joined.add((await joinGeo(plan, source, all, sources, settings))?.name);
    if (plan) plans.push({ ...plan, text });
  }
  for (const [refusal, source] of refusals) {
    const hasOtherSheet = plans.some(({ text }) => text.source === source);
    if (source.named && !refusal.recognised && !hasOtherSheet) throw refusal;
  }
  if (plans.length === 0) throw nothingIn(paths, [...refusals.keys()]);
  return { plans, passedOver: [...refusals.keys()].filter(({ file }) => !joined.has(file)) };
}

export async function survey(paths: string[], settings: Settings): Promise<Survey> {
  const sources = new Sources();
  try {
    const planned = await planAll(paths, sources, settings);
    const placesTally = emptyTally();
    const places = settings.places === undefined ? [] : await placesUnder(settings.places, settings, placesTally);
    return { ...planned, places, placesTally, close: () => sources.close() };
  } catch (error) {
    sources.close();
    throw error;
  }
}
