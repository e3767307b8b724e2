import { remembering } from "./cells/remembering.ts";
import type { Field } from "./options.ts";

/** What a column can hold. */
export type Role =
  | Field
  /** Both coordinates in one cell, and the second half of a place id that is a cell of a grid. */
  | ("point" | "cell")
  /** Days that stand apart from their times. */
  | ("date" | "untilDate" | "weekday")
  /** When a trip began. */
  | "departure"
  /** Where someone is from now on, or whether they came or went. */
  | ("state" | "event")
  | ("duration" | "address" | "accuracy" | "device");

/** Every pairing, as in `joined("place venue", "id key")`. A dash stands for nothing. */
function joined(firsts: string, seconds: string): string {
  const words = (list: string) => list.split(" ").map((word) => word.replace("-", ""));
  return words(firsts)
    .flatMap((first) => words(seconds).map((second) => first + second))
    .join(" ");
}

const PEOPLE = "user person customer member participant subject individual visitor client traveler traveller entity";
const PLACES = "place venue poi location loc spot business site store shop station stop destination";
const IDS = "id key uuid identifier";
/** Data sets often renumber their ids for a model, and keep both. */
const NUMBERS = "no nr num number code idx index";
const MOMENTS = "time timestamp datetime ts timems timestampms";
const STARTS = "checkin checkedin visit visited start started arrival arrive arrived begin event enter entry";
const ENDS = "end ended finish finished checkout checkedout leave left depart departed departure exit until";
const DEVICES = "device account agent driver rider employee student guest patient owner athlete author";
const MEMBERS = "subscriber respondent passenger tourist profile resident";
const MINUTES = "min mins minute minutes";
const DURATIONS = "duration dwell dwelltime stay stayduration timespent";
const UNITS = `${MINUTES} s sec secs seconds h hr hrs hours ms millis`;

/**
 * The headers that each role goes by, as `simplified` spells them, from the surest rank to the least sure. A column
 * of a surer rank wins. Two in the same rank are a question for the user.
 */
const RANKS: Partial<Record<Role, string[]>> = {
  user: [
    `${joined(PEOPLE, `- ${IDS}`)} uid usr usrid who iduser idusuario idutilisateur benutzer benutzerid nutzer nutzerid`,
    joined(PEOPLE, NUMBERS),
    `${joined(PEOPLE, "name")} usuario usuarioid utilisateur utente gebruiker kunde пользователь 用户 用户id ユーザー ユーザーid`,
    `${joined(`${DEVICES} ${MEMBERS}`, "- id")} login email`,
    `${joined(`${DEVICES} ${MEMBERS}`, "name")} screenname nickname`,
  ],
  place: [
    `${joined(PLACES, IDS)} pid vid lid idplace idlieu idlugar ortid ortsid fsqid fsqplaceid gmapid geoid 地点id`,
    joined(PLACES, NUMBERS),
    `${PLACES} where ort lieu lugar luogo plaats standort место 地点 場所`,
    "itemid",
  ],
  time: [
    `${joined("utc gmt", `- ${MOMENTS}`)} ${joined(`${MOMENTS} ${joined(STARTS, "time at")}`, "utc gmt")}
     ${MOMENTS} at when dateandtime timeanddate ${joined(STARTS, `at on ${MOMENTS}`)} timearrived timeofvisit
     ${joined("unix epoch", "- time timestamp ms millis seconds")} zeit zeitpunkt zeitstempel uhrzeit datumzeit
     heure horodatage dateheure hora fechahora datahora ora orario tijd tijdstip время 时间 日時 時刻 timeofday`,
    `${joined("local", MOMENTS)} ${joined(MOMENTS, "local")} ${STARTS} createdat created createdtime recordedat trackedat lastchanged
     ${joined(`${MOMENTS} ${STARTS}`, "iso unix epoch ms")} ${joined(STARTS, "localtime timelocal")}`,
    `${joined("- start", `${MINUTES} slot timeslot`)} minuteofday from since`,
    "hour starthour",
  ],
  until: [
    `${joined(joined(ENDS, "- time at"), "utc gmt")} ${joined(ENDS, `- at on ${MOMENTS}`)} timedeparted timeleft stoptime`,
    `${joined(ENDS, `iso unix epoch ms localtime timelocal ${MINUTES}`)} to till ende bis fin`,
  ],
  untilDate: [joined(ENDS, "date day")],
  duration: [`${joined(DURATIONS, `- ${UNITS} ${joined("in", UNITS)}`)} minutesspent dauer duree`],
  weekday: ["weekday"],
  date: [
    `date utcdate dateutc localdate ${joined(STARTS, "date")} datevisited dateofvisit datum fecha дата 日期 日付`,
    "day data dt tag jour dia startday dayindex daynumber",
  ],
  offset: [
    joined(
      "- utc tz timezone gmt zone time",
      "offset offsetmin offsetmins offsetminutes offsetinminutes offsethours offsetseconds",
    ),
    "timezone tz tzname timezonename timezoneid zeitzone",
  ],
  lat: [
    `${joined("lat latitude", "- e7 deg degrees dd wgs84 n ns")} breite breitengrad latitud latitudine широта 纬度 緯度`,
    `${joined(`${PLACES} gps geo checkin center start position`, "lat latitude")} ycoord`,
    "y",
  ],
  lon: [
    `${joined("lon lng long longitude longtitude", "- e7 deg degrees dd wgs84 e ew")} lange laenge langengrad longitud
     longitudine долгота 经度 経度`,
    `${joined(`${PLACES} gps geo checkin center start position`, "lon lng long longitude")} xcoord`,
    "x",
  ],
  point: [
    "geom geometry wkt point center centroid coordinates coords latlng latlon latlong lonlat lnglat position gps geo",
  ],
  category: [
    joined("- place venue poi spot location business primary main", "category categoryname cat catname categories"),
    `${joined("place venue poi location", "type kind")} kategorie categorie categoria категория 类别 カテゴリ categoriesname`,
    "activity purpose amenity semantictype",
    joined("- place venue poi spot", "categoryid catid"),
    "type kind",
  ],
  name: [joined(PLACES, "name title label"), "name title nom nombre nome naam название 名称", PLACES],
  address: [joined("- start street formatted full", "address")],
  state: ["state zone presence"],
  event: ["event eventtype action transition trigger direction type status state"],
  accuracy: [`${joined("accuracy horizontalaccuracy gpsaccuracy", "- m meters metres")} acc hacc`],
  trip: [joined("trip trajectory traj trail session", "- id")],
};

/** Lower case, with no accents, spaces or marks, nor the type that RecBole appends. */
export function simplified(header: string): string {
  return header
    .normalize("NFKD")
    .toLowerCase()
    .replace(/:(token|float)(_seq)?\s*$/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

const BY_NAME = Object.entries(RANKS).map(([role, ranks]) => {
  const entries = ranks.flatMap((names, rank) => names.split(/\s+/).map((name) => [simplified(name), rank] as const));
  return [role as Role, new Map(entries.reverse())] as const;
});

/** How much less sure a name is for each outer key, as in "venue.location.lat", that it takes to reach it. */
const NESTED = 10;

/** The roles that a header could have, each with its rank. */
export const rolesOf = remembering((header): ReadonlyMap<Role, number> => {
  const roles = new Map<Role, number>();
  // A unit in brackets, as in "Latitude (°N)", is no part of the name.
  const keys = header
    .slice(0, 200)
    .replace(/(?<=\S.*)[([].*[)\]]/, "")
    .split(".");
  for (let outer = 0; outer < keys.length && roles.size === 0; outer++) {
    const name = simplified(keys.slice(outer).join(""));
    for (const [role, ranks] of BY_NAME) {
      const rank = ranks.get(name);
      if (rank !== undefined) roles.set(role, rank + outer * NESTED);
    }
  }
  return roles;
});

/** Whether any of the headers could have any of the roles. */
export function hasRole(header: string[], ...roles: Role[]): boolean {
  return header.some((name) => roles.some((role) => rolesOf(name).has(role)));
}
