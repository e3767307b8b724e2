import { hasRole } from "../header-names.ts";
import { NotVisits } from "../refusals.ts";
import { batchesOf, type Table } from "../table.ts";
import { cellOf, dig, isObject } from "./records.ts";

/** How one app's entries become rows. Only these fields are ever read: not paths, signals, shouts or friends. */
interface App {
  format: string;
  entries(document: unknown): unknown[] | undefined;
  isVisit(entry: unknown): boolean;
  /** For each column, the paths to try in turn, or a function. */
  columns: Record<string, string[] | ((entry: unknown) => unknown)>;
}

const listAt = (document: unknown, path: string) => {
  const list = dig(document, path);
  return Array.isArray(list) ? list : undefined;
};
const firstOf = (entry: unknown, paths: string[]) =>
  paths.map((path) => dig(entry, path)).find((value) => value != null);

/** "Home" for INFERRED_HOME or TYPE_HOME. Google's other types say how it found a place, not what the place is. */
function semanticType(type: unknown): string | undefined {
  const [, first, rest = ""] = /(h|w|s)(ome|ork|chool)$/i.exec(cellOf(type)) ?? [];
  return first && first.toUpperCase() + rest.toLowerCase();
}

/** Takeout wrote some negative coordinates as unsigned 32-bit numbers. */
function degreesE7(...paths: string[]) {
  return (entry: unknown) => {
    const value = firstOf(entry, paths);
    return typeof value === "number" ? (value > 1.8e9 ? value - 2 ** 32 : value) / 1e7 : value;
  };
}

const onDevice = {
  isVisit: (entry: unknown) => dig(entry, "visit") !== undefined,
  columns: {
    placeId: ["visit.topCandidate.placeId", "visit.topCandidate.placeID"],
    startTime: ["startTime"],
    // Android prints times in the zone where the export was made, and the visit's own offset here.
    utcOffset: ["startTimeTimezoneUtcOffsetMinutes"],
    latLng: ["visit.topCandidate.placeLocation.latLng", "visit.topCandidate.placeLocation"],
    semanticType: (entry: unknown) => semanticType(dig(entry, "visit.topCandidate.semanticType")),
  },
};

const isCheckin = (entry: unknown) =>
  isObject(entry) && "createdAt" in entry && ("timeZoneOffset" in entry || entry.type === "checkin");

/** Check-ins alone, in a list, in the account export's `items`, or in pages of the API's replies. */
function checkinsIn(document: unknown): unknown[] {
  const wrapped = (page: unknown) =>
    ["items", "checkins.items", "response.checkins.items", "checkins"].map((path) => listAt(page, path)).find(Boolean);
  return [document].flat().flatMap((page) => wrapped(page) ?? [page]);
}

const APPS: App[] = [
  {
    format: "Google Timeline (Takeout)",
    entries: (document) => listAt(document, "timelineObjects"),
    isVisit: (entry) => dig(entry, "placeVisit") !== undefined,
    columns: {
      placeId: ["placeVisit.location.placeId"],
      startTimestamp: ["placeVisit.duration.startTimestamp", "placeVisit.duration.startTimestampMs"],
      latitude: degreesE7("placeVisit.location.latitudeE7", "placeVisit.centerLatE7"),
      longitude: degreesE7("placeVisit.location.longitudeE7", "placeVisit.centerLngE7"),
      placeName: ["placeVisit.location.name", "placeVisit.location.address"],
      semanticType: (entry) => semanticType(dig(entry, "placeVisit.location.semanticType")),
    },
  },
  { format: "Google Timeline (Android)", entries: (document) => listAt(document, "semanticSegments"), ...onDevice },
  {
    format: "Google Timeline (iOS)",
    entries(document) {
      const isSegment = (entry: unknown) =>
        firstOf(entry, ["visit.topCandidate", "activity.topCandidate", "timelinePath", "timelineMemory"]);
      return [document].flat().some(isSegment) ? [document].flat() : undefined;
    },
    ...onDevice,
  },
  {
    format: "Swarm",
    entries(document) {
      const entries = checkinsIn(document);
      // A table of one's own may use these two names too, but it has no venue object.
      const isSwarm = (entry: unknown) =>
        isCheckin(entry) && (isObject(dig(entry, "venue")) || dig(entry, "type") === "checkin");
      const namesUser = (entry: unknown) => isObject(entry) && hasRole(Object.keys(entry), "user");
      return entries.some(isSwarm) && !entries.every(namesUser) ? entries : undefined;
    },
    isVisit: (entry) => firstOf(entry, ["venue", "lat", "location.lat", "location.name"]) !== undefined,
    columns: {
      venueId: ["venue.id"],
      "createdAt (UTC)": ["createdAt"],
      timeZoneOffset: ["timeZoneOffset"],
      lat: ["venue.location.lat", "lat", "location.lat"],
      lng: ["venue.location.lng", "lng", "location.lng"],
      venueName: ["venue.name", "location.name"],
      venueCategory(entry) {
        const categories = listAt(entry, "venue.categories") ?? [];
        return dig(categories.find((category) => dig(category, "primary")) ?? categories[0], "name");
      },
    },
  },
];

export function isAppExport(document: unknown): boolean {
  return APPS.some(({ entries }) => entries(document));
}

/** The visits in an export of Google Timeline or Swarm, or undefined for any other document. */
export function appTable(name: string, document: unknown): Table | undefined {
  for (const { format, entries, isVisit, columns } of APPS) {
    const all = entries(document);
    if (!all) continue;
    const readers = Object.values(columns);
    // An entry that is not a visit stays as a blank row, so that record numbers match the file.
    const rows = all.map((entry) =>
      isVisit(entry) ? readers.map((read) => cellOf(Array.isArray(read) ? firstOf(entry, read) : read(entry))) : [],
    );
    const skipped = rows.filter((row) => row.length === 0).length;
    if (skipped === all.length) {
      const reason = `is a ${format} export with no visits to a place, only entries such as journeys (${skipped})`;
      throw new NotVisits(name, reason, "Import the whole export, or a period with visits in it.");
    }
    const header = Object.keys(columns);
    return {
      name,
      format,
      unit: "record",
      header,
      personal: true,
      skipped,
      rows: () => batchesOf(rows, 1, (row) => row),
    };
  }
  return undefined;
}

export function rawFixes(name: string, remedy: string): NotVisits {
  return new NotVisits(name, "holds raw GPS fixes, not visits to places", remedy);
}

/** Files that come with those exports and hold no visits. They are told by their start, as they can be gigabytes. */
export function refuseByStart(name: string, start: string): void {
  const remedy = "Import Timeline.json from the phone, or Takeout's Semantic Location History folder.";
  if (/^\s*\{\s*"(locations"[\s\S]*"latitudeE7|timelineEdits)"/.test(start)) throw rawFixes(name, remedy);
  if (/"(deviceSettings|gaiaId|timelineEnabled)"\s*:/.test(start)) {
    throw new NotVisits(name, "is a Google Timeline settings file, with no visits", remedy);
  }
  if (/"including_types"\s*:/.test(start)) {
    throw new NotVisits(name, "is a LibCity settings file, with no visits", "Import the .dyna file beside it.");
  }
}
