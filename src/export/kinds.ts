import type { OutputKind } from "../output/target.ts";

/** An export's first columns, in a CSV header, a JSON line or a GeoJSON feature. Later columns may come and go. */
function exportOf(what: string, columns: string[]): OutputKind {
  const record = String.raw`\{${columns.map((column) => `"${column}":`).join(String.raw`(?:"(?:[^"\\]|\\.)*"|[^",]+),`)}`;
  const feature = String.raw`\{"type":"Feature","geometry":(?:null|\{[^}]*\}),"properties":${record}`;
  const collection = String.raw`\{"type":"FeatureCollection","features":\[\n(?:\]\}\n$|${feature})`;
  return { name: `an export of ${what}`, opening: new RegExp(`^(?:${columns},|${record}|${collection})`) };
}

export const VISITS_EXPORT = exportOf("visits", ["user", "place", "at", "offset"]);
export const PREDICTIONS_EXPORT = exportOf("predictions", ["prediction", "user", "at", "topology", "rank"]);
