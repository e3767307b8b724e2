import Papa from "papaparse";

/** Text that a spreadsheet would evaluate. Leading apostrophes count too, so that the import can undo the guard. */
const FORMULA = /^[\s']*[=+\-@＝＋－＠]|^[\t\r]/;

/** CSV lines in which no text is a formula: such a cell gets an apostrophe before it. Numbers stay numbers. */
export function csvLines(rows: (string | number | null)[][]): string {
  return rows.length === 0 ? "" : `${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: "\n" })}\n`;
}
