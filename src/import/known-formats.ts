import { type Role, simplified } from "./header-names.ts";
import type { Settings } from "./options.ts";

/** What is true of a format and cannot be told from its cells. */
export interface KnownFormat {
  name: string;
  /** Headers that it always has, as `simplified` spells them. */
  has?: string;
  /** What a row is, if not a visit. */
  rows?: "fixes" | "places";
  /** As `--column`, which overrides it. A header that the table lacks is ignored. */
  columns?: Partial<Record<Role, string>>;
  /** The only rows that count are those whose cell under the header matches. */
  only?: [header: string, cell: RegExp, others: string];
  clock?: Settings["clock"];
  tz?: string;
  /** How long a numbered part of the day is. */
  slotMinutes?: number;
  /** Written by an app for one person: its coordinates are the right way round, and a stay may lack a place id. */
  personal?: boolean;
  /** It comes in the export of a whole account, whose other files are not visits. */
  account?: boolean;
}

export const ACCOUNT = { personal: true, account: true };

/** The first that fits is taken. */
const BY_HEADER: KnownFormat[] = [
  { name: "LibCity", has: "dynaid entityid" },
  { name: "trackintel", has: "userid startedat finishedat" },
  { name: "trackintel", has: "userid trackedat", rows: "fixes" },
  { name: "GETNext", has: "poiid poicatname utctime" },
  { name: "Massive-STEPS", has: "trailid venueid venuecategory" },
  { name: "Foursquare TSMC2014", has: "venuecategoryid timezoneoffset utctimestamp" },
  { name: "Gowalla", has: "poiid poicategoryid utctime" },
  { name: "Weeplaces", has: "userid placeid datetime lat lon city category", clock: "utc" },
  {
    name: "YJMob100K",
    has: "uid d t x y",
    columns: { place: "x+y", date: "d", time: "t", lat: "", lon: "" },
    only: ["x", /^(?!999$)/, "cells that the data set masks"],
    slotMinutes: 30,
  },
  { name: "Oyster", has: "date starttime endtime journeyaction", tz: "Europe/London", personal: true },
  { name: "TfL contactless", has: "date time journey capped", tz: "Europe/London", personal: true },
  {
    name: "Home Assistant",
    has: "entityid state lastchanged",
    columns: { user: "entity_id", state: "state", time: "last_changed" },
    only: ["entity_id", /^\s*(person|device_tracker)\./i, "entities that are neither a person nor a tracker"],
  },
  { name: "Traccar", has: "deviceid devicename starttime", columns: { user: "deviceName" } },
  { name: "Traccar", has: "deviceid fixtime", rows: "fixes", columns: { time: "fixTime" } },
  { name: "Swarm visits", has: "timearrived timedeparted istraveling", clock: "utc" },
  { name: "Dawarich", has: "areaid startedat endedat status", only: ["deleted_at", /^$/, "deleted"], ...ACCOUNT },
  { name: "Dawarich", has: "trackerid timestamp createdat updatedat", rows: "fixes", ...ACCOUNT },
  { name: "Dawarich", has: "name latitude reversegeocodedat", rows: "places" },
  { name: "Dawarich", has: "name latitude radius createdat updatedat", rows: "places" },
  {
    name: "OwnTracks",
    has: "tst lat lon",
    rows: "fixes",
    columns: { time: "tst", name: "inregions" },
    only: ["_type", /^(location|transition|)$/, "messages that are not positions"],
    personal: true,
  },
  {
    name: "Overland",
    has: "geometrycoordinates propertiestimestamp propertieshorizontalaccuracy",
    rows: "fixes",
    columns: { user: "", device: "properties.device_id", time: "properties.timestamp" },
    only: ["properties.type", /^(?!trip$)/, "summaries of trips"],
    personal: true,
  },
];

export function knownByHeader({ header }: { header: string[] }): KnownFormat | undefined {
  const names = new Set(header.map(simplified));
  return BY_HEADER.find(({ has }) => has!.split(" ").every((name) => names.has(name)));
}
