import iconv from "iconv-lite";
import { z } from "zod";
import { idSchema } from "../domain/visit.ts";
import { namedZone } from "../domain/zones.ts";

export const FIELDS = [
  "user",
  "place",
  "time",
  "until",
  "offset",
  "lat",
  "lon",
  "category",
  "name",
  "trip",
  "note",
] as const;
export type Field = (typeof FIELDS)[number];

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** Chosen on GeoLife's tracks: docs/own-data.md gives the method. */
export const STAY_DEFAULTS = { stayRadius: 200, stayMinutes: 15 };

export function isZoneName(name: string): boolean {
  try {
    return Boolean(namedZone(name));
  } catch {
    return false;
  }
}

export const importOptionsSchema = z.strictObject({
  /** The zone of rows that carry no offset. Without it the coordinates decide. */
  tz: z.string().refine(isZoneName, "--tz takes an IANA zone such as Europe/Paris").optional(),
  /** A header, or a position from 1, for each field that is not found by itself. "" leaves a field out. */
  columns: z.partialRecord(z.enum(FIELDS), z.string()).default({}),
  /** A table of places, which fills what the visits lack. */
  places: z.string().optional(),
  /** Whose visits they are, for a file with no user column. */
  user: idSchema.optional(),
  /** Settles dates such as 03/04/2012. */
  dateOrder: z.enum(DATE_ORDERS).optional(),
  /** "utc" reads times with no offset as UTC. "local" reads times that end in a false Z as the local clock. */
  clock: z.enum(["utc", "local"]).optional(),
  /** The date of day 0, in a file that counts days. */
  dayZero: z.iso.date("--day-zero takes a date such as 2019-09-15").optional(),
  /** What the rows of a table are, where its coordinates and times leave that open. */
  rows: z.enum(["visits", "fixes"]).optional(),
  /** In a track, a stay is at least `stayMinutes` spent within `stayRadius` metres. */
  stayRadius: z.number().min(10, "--stay-radius is in metres, from 10").max(10_000).optional(),
  stayMinutes: z.number().positive().max(1440).optional(),
  encoding: z.string().refine(iconv.encodingExists, "--encoding takes a name such as windows-1251").optional(),
  /** A file with a larger share of bad rows is refused whole. */
  maxRejectedPercent: z.number().min(0).max(100).default(2),
  /** Where rejected rows are written. The default is rejected.csv in the workspace's folder. */
  rejects: z.string().optional(),
  /** Lets `rejects` replace a file that is not one of rejected rows. */
  overwrite: z.boolean().optional(),
  /** Where the files retell stored visits: remove the stored ones, or keep them too. With neither, the import stops. */
  replace: z.boolean().optional(),
  keepBoth: z.boolean().optional(),
});

export type ImportOptions = z.input<typeof importOptionsSchema>;
export type Settings = z.output<typeof importOptionsSchema>;
