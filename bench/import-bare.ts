// The least that any import must do, for bench/import.ts to compare with. It validates nothing.
// Usage: import-bare FILE sqlite DATABASE-FILE | import-bare FILE copy POSTGRES-URL
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";

const [file = "", mode, target = ""] = process.argv.slice(2);

if (mode === "copy") {
  const { default: pg } = await import("pg");
  const { from } = await import("pg-copy-streams");
  const client = new pg.Client(target);
  await client.connect();
  await pipeline(createReadStream(file), client.query(from("copy whither.visits from stdin")));
  await client.end();
} else {
  const { default: Papa } = await import("papaparse");
  const { default: Sqlite } = await import("better-sqlite3");
  const db = new Sqlite(target);
  db.exec(`pragma journal_mode = wal; pragma synchronous = full;
    create table visits (user, place, at, offset_min, lat, lon, category); begin`);
  const insert = db.prepare("insert into visits values (?, ?, ?, ?, ?, ?, ?)");
  await new Promise((complete) => {
    Papa.parse<string[]>(createReadStream(file, "utf8"), {
      chunk({ data }) {
        for (const [user, place, at = "", offset, lat, lon, category] of data) {
          if (category) insert.run(user, place, Date.parse(at), Number(offset), Number(lat), Number(lon), category);
        }
      },
      complete,
    });
  });
  db.exec("commit");
  db.close();
}
