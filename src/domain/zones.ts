import tzLookup from "@photostructure/tz-lookup";
import type { Point } from "./geo.ts";
import { DAY_MS, MINUTE_MS, type Moment, type TypedTime } from "./time.ts";

/** Minutes east of UTC at an instant. */
export type Zone = (atMs: number) => number;

const zones = new Map<string, Zone>();

/** The rules of an IANA zone. Throws a RangeError for an unknown name. */
export function namedZone(name: string): Zone {
  const known = zones.get(name);
  if (known) return known;
  const format = new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" });
  const ask: Zone = (atMs) => {
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(atMs)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  };
  // Intl takes microseconds a call, so it is asked once a day, and each time only on days when clocks change.
  const steadyDays = new Map<number, number | null>();
  const zone: Zone = (atMs) => {
    const day = Math.floor(atMs / DAY_MS);
    if (!steadyDays.has(day)) {
      const start = ask(day * DAY_MS);
      steadyDays.set(day, start === ask((day + 1) * DAY_MS) ? start : null);
    }
    return steadyDays.get(day) ?? ask(atMs);
  };
  zones.set(name, zone);
  return zone;
}

export function zoneAt({ lat, lon }: Point): Zone {
  return namedZone(tzLookup(lat, lon));
}

/** Places a typed time. A clock reading that occurs twice is its first occurrence; a skipped one moves forward. */
export function momentOf({ wallMs, offset }: TypedTime, zone: Zone): Moment {
  if (offset === "utc") return { atMs: wallMs, offsetMin: zone(wallMs) };
  if (offset !== null) return { atMs: wallMs - offset * MINUTE_MS, offsetMin: offset };
  const before = zone(wallMs - DAY_MS);
  const after = zone(wallMs + DAY_MS);
  const fitting = [before, after].find((offsetMin) => zone(wallMs - offsetMin * MINUTE_MS) === offsetMin);
  const atMs = wallMs - (fitting ?? before) * MINUTE_MS;
  return { atMs, offsetMin: zone(atMs) };
}
