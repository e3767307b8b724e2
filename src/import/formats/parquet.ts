import { asyncBufferFromFile, type FileMetaData, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { type Source, tooLargeToHold, wholeOf } from "../files/sources.ts";
import { LIMITS, unreadable } from "../refusals.ts";
import { batchesOf, type Rows, type Table } from "../table.ts";
import { Flattener, type Json } from "./records.ts";

/** KeyedMutex the typed dates and times in a record into text. Only a column that is adjusted to UTC gets a Z. */
function speller({ schema }: FileMetaData): (record: Json) => Json {
  const spell = (record: Json): Json => {
    for (const key in record) {
      const value = record[key];
      if (value instanceof Date) record[key] = value.toJSON()?.slice(0, wallClocks.has(key) ? -1 : undefined);
      else if (value?.constructor === Object) spell(value as Json);
      else if (value !== null && timesOfDay.has(key)) {
        record[key] = new Date(Number(value) / timesOfDay.get(key)!).toJSON().slice(11, -1);
      }
    }
    return record;
  };
  const wallClocks = new Set<string>();
  const timesOfDay = new Map<string, number>();
  for (const { name, logical_type: type, converted_type: oldType } of schema) {
    if (oldType === "DATE" || (type?.type === "TIMESTAMP" && !type.isAdjustedToUTC)) wallClocks.add(name);
    if (type?.type === "TIME") timesOfDay.set(name, { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 }[type.unit]);
  }
  return spell;
}

/** Parquet, read one row group at a time. */
export async function parquetTable(source: Source): Promise<Table> {
  const { name, path } = source;
  const fail = (error: unknown): never => {
    throw unreadable(name, "Parquet", error);
  };
  const file = path ? await asyncBufferFromFile(path) : new Uint8Array(await wholeOf(source)).buffer;
  const metadata = await parquetMetadataAsync(file).catch(fail);
  const spell = speller(metadata);
  const flattener = new Flattener(name);
  async function* rows(): AsyncIterable<Rows> {
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      if (group.total_byte_size > LIMITS.wholeBytes) throw tooLargeToHold(`A row group of ${name}`);
      const rowEnd = rowStart + Number(group.num_rows);
      const records = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd }).catch(fail);
      yield* batchesOf(records, rowStart + 1, (record) => flattener.cells(spell(record)));
      rowStart = rowEnd;
    }
  }
  // A flat file shows all its columns in its first row. A nested field can first appear in the last.
  const flat = metadata.schema.slice(1).every((element) => !element.num_children);
  for await (const _ of rows()) if (flat) break;
  return { name, format: "Parquet", unit: "row", header: flattener.header, rows };
}
