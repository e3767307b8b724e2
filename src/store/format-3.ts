import type { Lesson } from "../domain/lesson.ts";
import type { Database } from "./schema.ts";
import { chunksOf } from "./write.ts";

/** As format 2 wrote them. */
interface OldPrediction {
  steps?: { agent: string }[];
  intention?: { rationale: string[] };
}

/** Its features were renamed, which changed their signature. Its blend's weight ran to 6, and is now a share. */
function upgradeLocal(json: string): string {
  const renamed = json.replace('"lessonPull"', '"lessonWeight"').replace('"508d20d85be05963"', '"9f28c08828b4d598"');
  const data: { blend?: { weight: number } | null } = JSON.parse(renamed);
  if (data.blend) data.blend.weight = Math.min(0.5, data.blend.weight / 2);
  return JSON.stringify(data);
}

async function upgradeFitted(trx: Database): Promise<void> {
  for (const { kind, reach_ms, json } of await trx.selectFrom("fitted").selectAll().execute()) {
    const trainedOn = trx.selectFrom("visits").select("user_id").distinct().where("at_ms", "<=", Math.floor(reach_ms));
    const users = kind === "local" ? [] : (await trainedOn.execute()).map((row) => row.user_id);
    const upgraded = { users: JSON.stringify(users), json: kind === "local" ? upgradeLocal(json) : json };
    await trx.updateTable("fitted").set(upgraded).where("kind", "=", kind).execute();
  }
}

async function* rowsOf(trx: Database, table: "lessons" | "predictions") {
  const rows = trx.selectFrom(table).where("json", "is not", null);
  for (const chunk of chunksOf((await rows.select("seq").execute()).map(({ seq }) => seq))) {
    yield* await rows.select(["seq", "json"]).where("seq", "in", chunk).execute();
  }
}

/** Fills the columns that format 3 added from what format 2 kept as JSON. */
export async function upgradeRows(trx: Database): Promise<void> {
  await upgradeFitted(trx);
  for await (const { seq, json } of rowsOf(trx, "lessons")) {
    const { atMs }: Lesson = JSON.parse(json!);
    await trx.updateTable("lessons").set({ at_ms: atMs }).where("seq", "=", seq).execute();
  }
  for await (const { seq, json } of rowsOf(trx, "predictions")) {
    const old: OldPrediction = JSON.parse(json!);
    const steps = old.steps?.map((step) => ({ id: step.agent, ...step }));
    const edited = Number(old.intention?.rationale[0] === "Set by a person.");
    await trx
      .updateTable("predictions")
      .set({ json: JSON.stringify({ ...old, steps }), edited })
      .where("seq", "=", seq)
      .execute();
  }
}
