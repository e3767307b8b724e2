import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";
import type { Store, StoredPrediction } from "./store.ts";

const PAGE_ROWS = 1000;

function predictionOf(row: Selectable<Tables["predictions"]>): StoredPrediction {
  const { id, user_id: user, at_ms: atMs, topology, created_ms: createdMs, json } = row;
  const result = json === null ? null : JSON.parse(json);
  return { id, user, atMs, topology, createdMs, madeBy: row.made_by, edited: row.edited === 1, result };
}

type PredictionMethods = Pick<
  Store,
  "savePredictions" | "finishPrediction" | "markEdited" | "predictions" | "prediction" | "latestPrediction"
>;

export function predictionMethods(db: Database): PredictionMethods {
  const columns = ["id", "user_id", "at_ms", "topology", "created_ms", "made_by", "edited", "json"] as const;
  // Compiled once: building it costs as much as running it, and every prediction runs it.
  const upsert = db
    .insertInto("predictions")
    .values({ id: "", user_id: "", at_ms: 0, topology: "", created_ms: 0, made_by: "", edited: 0, json: "" })
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet((eb) => Object.fromEntries(columns.slice(1).map((name) => [name, eb.ref(`excluded.${name}`)]))),
    )
    .compile();
  async function save(via: Database, predictions: StoredPrediction[]) {
    for (const { id, user, atMs, topology, createdMs, madeBy = null, edited = false, result } of predictions) {
      const json = result === null ? null : JSON.stringify(result);
      await via.executeQuery({
        ...upsert,
        parameters: [id, user, atMs, topology, createdMs, madeBy, Number(edited), json],
      });
    }
  }
  const finish = db.updateTable("predictions").set({ json: "" }).where("id", "=", "").compile();
  const all = db.selectFrom("predictions").selectAll();
  return {
    savePredictions: (predictions) =>
      predictions.length > 1 ? db.transaction().execute((trx) => save(trx, predictions)) : save(db, predictions),
    async finishPrediction(id, result) {
      return Boolean((await db.executeQuery({ ...finish, parameters: [JSON.stringify(result), id] })).numAffectedRows);
    },
    async markEdited(id) {
      await db.updateTable("predictions").set({ edited: 1 }).where("id", "=", id).execute();
    },
    async *predictions(user) {
      const finished = all.where("json", "is not", null).orderBy("seq").limit(PAGE_ROWS);
      const first = user === undefined ? finished : finished.where("user_id", "=", user);
      for (let rows = await first.execute(); rows.length > 0; ) {
        yield rows.map(predictionOf);
        rows = await first.where("seq", ">", rows.at(-1)!.seq).execute();
      }
    },
    async prediction(id) {
      const row = await all.where("id", "=", id).executeTakeFirst();
      return row && predictionOf(row);
    },
    async latestPrediction(user, atMs) {
      const row = await all
        .where("user_id", "=", user)
        .where("at_ms", atMs === null ? "is" : "=", atMs)
        .where("json", "is not", null)
        .where("edited", "=", 0)
        .orderBy("created_ms", "desc")
        .orderBy("seq", "desc")
        .limit(1)
        .executeTakeFirst();
      return row && predictionOf(row);
    },
  };
}
