import { Command } from "commander";
import type { ImportRecord, Undone } from "../../domain/corrections.ts";
import { counted, formatCount } from "../../domain/wording.ts";
import { withStore } from "../../store/open.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

const FILES_SHOWN = 3;

function describeImport({ id, made, files, zone, ...counts }: ImportRecord): string {
  const more = files.length > FILES_SHOWN ? ` and ${files.length - FILES_SHOWN} more` : "";
  const done = (["imported", "duplicates", "replaced", "extended"] as const)
    .filter((name) => name === "imported" || counts[name] > 0)
    .map((name) => `${formatCount(counts[name])} ${name}`);
  const source = `${files.slice(0, FILES_SHOWN).join(", ")}${more}${zone ? ` (${zone})` : ""}`;
  return `${id.padStart(3)}  ${made.slice(0, 16)}Z  ${done.join(", ")}  ${source}`;
}

function describeUndone({ id, visits, places, lessons, restored, kept, fitted }: Undone): string {
  return [
    `Undid import ${id}: removed ${counted(visits, "visit")}, ${counted(places, "place")} and ${counted(lessons, "lesson")}.`,
    ...(restored > 0 ? [`Restored ${counted(restored, "visit")} that it had replaced.`] : []),
    ...(kept > 0 ? [`Kept ${counted(kept, "visit")} that a later import holds too.`] : []),
    ...fitted.map((kind) => `The fitted "${kind}" model may have learned from them. Train it again.`),
  ].join("\n");
}

const list = defineCommand("list", "list the imports, oldest first").action(async (flags: CommonOptions) => {
  const imports = await withStore(flags.workspace, (store) => store.imports(), { readOnly: true });
  printResult(flags, imports, () => imports.map(describeImport).join("\n") || "No import is on record.");
});

const undo = defineCommand("undo", "take an import back, and restore what it replaced")
  .argument("<id>", "as `import` and `imports` print it")
  .action(async (id: string, flags: CommonOptions) => {
    printResult(flags, await withStore(flags.workspace, (store) => store.undoImport(id)), describeUndone);
  });

export const command = new Command("imports")
  .description("list the imports, or undo one")
  .addCommand(list, { isDefault: true })
  .addCommand(undo);
