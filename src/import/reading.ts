import type { PlaceEntry } from "../domain/visit.ts";
import type { Columns } from "./columns.ts";
import type { Trips } from "./kinds/trips.ts";
import type { KnownFormat } from "./known-formats.ts";
import type { Times } from "./row-times.ts";
import type { Table } from "./table.ts";

/** How a table is read: everything that is decided before its rows are. */
export interface Reading {
  /** Without the rows that are not visits. */
  table: Table;
  known: KnownFormat | undefined;
  /** What its rows are. */
  kind: "visits" | "changes" | "fixes";
  trips: Pick<Trips, "end" | "timed"> | undefined;
  columns: Columns;
  times: Times;
  /** As the option of that name, or the zone of all that the format holds. */
  tz: string | undefined;
  /** The user of every row, where no column names one. */
  owner: string | undefined;
  userOf(row: string[]): string;
  placeId(row: string[]): string | null;
  /** Whether a row with no place id is clustered, and not rejected. */
  clusters: boolean;
  /** LibCity's places, which its visits only refer to. */
  geo?: Map<string, PlaceEntry>;
}
