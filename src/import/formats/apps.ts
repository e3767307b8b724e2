import { typedNumber } from "../cells/values.ts";
import { hasRole } from "../header-names.ts";
import { ACCOUNT } from "../known-formats.ts";
import { batchesOf, leftOut, type Table } from "../table.ts";
import { cellOf, dig, isObject, streamedRows } from "./records.ts";

type Labels = Map<unknown, string | undefined>;

/** How one app's entries become rows. Only these fields are ever read: not paths, signals, shouts or friends. */
interface App {
  format: string;
  entries(document: unknown): unknown[] | undefined;
  isVisit(entry: unknown): boolean;
  /** For each column, the paths to try in turn, or a function. */
  columns: Record<string, string[] | ((entry: unknown, labels: Labels) => unknown)>;
  /** What the export calls some of its places, on any of their visits or in a list of its own. */
  labels?(entries: unknown[], document: unknown): [id: unknown, label: string | undefined][];
  rows?: "fixes";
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
    const number = typeof value === "string" ? typedNumber(value) : Number(value ?? Number.NaN);
    return Number.isNaN(number) ? value : (number > 1.8e9 ? number - 2 ** 32 : number) / 1e7;
  };
}

const DEVICE_ID = ["visit.topCandidate.placeId", "visit.topCandidate.placeID"];
const deviceLabel = (entry: unknown, labels: Labels) =>
  labels.get(firstOf(entry, DEVICE_ID)) ?? semanticType(dig(entry, "visit.topCandidate.semanticType"));
const takeoutLabel = (entry: unknown, labels: Labels) =>
  labels.get(dig(entry, "placeVisit.location.placeId")) ?? semanticType(dig(entry, "placeVisit.location.semanticType"));

const onDevice: Omit<App, "format" | "entries"> = {
  isVisit: (entry: unknown) => dig(entry, "visit") !== undefined,
  columns: {
    placeId: DEVICE_ID,
    startTime: ["startTime"],
    endTime: ["endTime"],
    hierarchyLevel: ["visit.hierarchyLevel"],
    // Android prints times in the zone where the export was made, and the visit's own offset here.
    utcOffset: ["startTimeTimezoneUtcOffsetMinutes"],
    latLng: ["visit.topCandidate.placeLocation.latLng", "visit.topCandidate.placeLocation"],
    placeLabel: deviceLabel,
    semanticType: (entry, labels) => semanticType(deviceLabel(entry, labels)),
  },
  labels: (entries, document) => [
    ...entries.map((entry): [unknown, string | undefined] => [
      firstOf(entry, DEVICE_ID),
      deviceLabel(entry, new Map()),
    ]),
    ...(listAt(document, "userLocationProfile.frequentPlaces") ?? []).map((place): [unknown, string] => {
      const label = cellOf(dig(place, "label"));
      return [dig(place, "placeId"), /^[A-Z_]+$/.test(label) ? (semanticType(label) ?? "") : label];
    }),
  ],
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
      endTimestamp: ["placeVisit.duration.endTimestamp", "placeVisit.duration.endTimestampMs"],
      latitude: degreesE7("placeVisit.location.latitudeE7", "placeVisit.centerLatE7"),
      longitude: degreesE7("placeVisit.location.longitudeE7", "placeVisit.centerLngE7"),
      placeName: (entry, labels) =>
        dig(entry, "placeVisit.location.name") ??
        takeoutLabel(entry, labels) ??
        dig(entry, "placeVisit.location.address"),
      semanticType: takeoutLabel,
    },
    labels: (entries) =>
      entries.map((entry) => [dig(entry, "placeVisit.location.placeId"), takeoutLabel(entry, new Map())]),
  },
  {
    format: "Google Timeline (Records)",
    rows: "fixes",
    entries(document) {
      const entries = listAt(document, "locations");
      return entries?.some((entry) => dig(entry, "latitudeE7") !== undefined) ? entries : undefined;
    },
    isVisit: () => true,
    columns: {
      timestamp: ["timestamp", "timestampMs"],
      latitude: degreesE7("latitudeE7"),
      longitude: degreesE7("longitudeE7"),
      accuracy: ["accuracy"],
      deviceTag: ["deviceTag"],
    },
  },
  {
    format: "Arc Timeline",
    entries: (document) => listAt(document, "timelineItems"),
    isVisit: (entry) => dig(entry, "isVisit") === true,
    columns: {
      placeId: ["place.placeId", "placeId"],
      startDate: ["startDate"],
      endDate: ["endDate"],
      latitude: ["place.center.latitude", "center.latitude", "samples.0.location.latitude"],
      longitude: ["place.center.longitude", "center.longitude", "samples.0.location.longitude"],
      placeName: ["place.name", "customTitle", "streetAddress"],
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

const JOURNEY = leftOut("journeys, and other entries that are not visits");

/**
 * The table in an app's export, or undefined for any other document. Given `stream`, the document is only the start
 * of the export, and the entries come from there.
 */
export function appTable(name: string, document: unknown, stream?: () => AsyncIterable<unknown[]>): Table | undefined {
  const app = APPS.find(({ entries }) => entries(document));
  if (!app) return undefined;
  const all = app.entries(document)!;
  const labels: Labels = new Map(app.labels?.(all, document).filter(([id, label]) => id != null && label));
  const readers = Object.values(app.columns);
  const cellsOf = (entry: unknown) =>
    app.isVisit(entry)
      ? readers.map((read) => cellOf(Array.isArray(read) ? firstOf(entry, read) : read(entry, labels)))
      : JOURNEY;
  // Only the cells are kept, as an export can have hundreds of documents.
  const cells = all.map(cellsOf);
  return {
    name,
    format: "",
    unit: "record",
    header: Object.keys(app.columns),
    known: { name: app.format, rows: app.rows, columns: { device: "deviceTag" }, ...ACCOUNT },
    rows: stream ? streamedRows(stream, cellsOf) : rowsIn(cells),
  };
}

const rowsIn = (cells: string[][]) => () => batchesOf(cells, 1, (row) => row);
