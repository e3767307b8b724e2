import { existsSync } from "node:fs";
import { join } from "node:path";
import { csvLines } from "../export/csv.ts";
import { checkOutput } from "../output/target.ts";
import { writeOutput } from "../output/write.ts";
import { REJECTS_FILE } from "../store/store.ts";
import type { Rejection } from "./each-row.ts";
import type { Settings } from "./options.ts";

const HEADER = ["file", "line", "cause", "row"];
const KIND = { name: "a file of rejected rows", opening: /^file,line,cause,row\n/ };

/** Checks `rejects` before any work is done, and gives the function that saves rejected rows and says where. */
export function rejectsWriter(paths: string[], { rejects, places, overwrite }: Settings) {
  const options = { kind: KIND, inputs: [...paths, places], overwrite };
  if (rejects !== undefined) checkOutput(rejects, options);
  return async (rejections: Rejection[], folder: string | undefined): Promise<string | null> => {
    const path = rejects ?? (folder && unusedPath(folder));
    if (!path || rejections.length === 0) return null;
    const rows = rejections.map(({ file, line, cause, row }) => [file, line, cause, row]);
    await writeOutput(path, csvLines([HEADER, ...rows]), path === rejects ? options : { kind: KIND });
    return path;
  };
}

/** rejected.csv, then rejected-2.csv, so that no import replaces the rows of an earlier one. */
function unusedPath(folder: string): string {
  for (let count = 1; ; count++) {
    const path = join(folder, count === 1 ? REJECTS_FILE : REJECTS_FILE.replace(".", `-${count}.`));
    if (!existsSync(path)) return path;
  }
}
