import { copyConformance } from "./copy.ts";
import { forgetConformance } from "./forget.ts";
import { importConformance } from "./imports.ts";
import { learnedConformance } from "./learned.ts";
import { runConformance } from "./runs.ts";
import { visitConformance } from "./visits.ts";

/** What every store must do. `fresh` gives a location that holds no workspace yet. */
export function storeConformance(fresh) {
  visitConformance(fresh);
  importConformance(fresh);
  learnedConformance(fresh);
  runConformance(fresh);
  forgetConformance(fresh);
  copyConformance(fresh);
}
