import { csvLines } from "../export/csv.ts";

/** Text to lay out. The first `textColumns` hold names, and the rest figures, which are set to the right. */
export interface Table {
  header: string[];
  rows: string[][];
  textColumns: number;
  /** CSV has no place for it. */
  caption?: string;
}

/** ".441", as the field prints its scores. */
export function formatScore(score: number | null | undefined, digits = 3): string {
  return score === null || score === undefined ? "-" : score.toFixed(digits).replace(/^(-?)0\./, "$1.");
}

const oneLine = (cell: string) => cell.replace(/\p{Cc}+/gu, " ");

function padded({ header, rows, textColumns }: Table, escaped: (cell: string) => string = String): string[][] {
  const cells = [header, ...rows].map((row) => row.map((cell) => escaped(oneLine(cell))));
  const widths = header.map((_, at) => Math.max(...cells.map((row) => row[at]!.length)));
  return cells.map((row) => row.map((cell, at) => cell[at < textColumns ? "padEnd" : "padStart"](widths[at]!)));
}

function captioned(lines: string[], { caption }: Table, wording: (text: string) => string): string {
  return [...lines, ...(caption === undefined ? [] : ["", wording(oneLine(caption))])].join("\n");
}

function asText(table: Table): string {
  return captioned(
    padded(table).map((row) => row.join("  ").trimEnd()),
    table,
    String,
  );
}

function asMarkdown(table: Table): string {
  const { header, rows, textColumns } = table;
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const escaped = (cell: string) =>
    oneLine(cell)
      .trim()
      .replace(/[\\`*_<>|&~$]|\](?=[([])/g, "\\$&");
  const rule = header.map((_, at) => (at < textColumns ? "---" : "--:"));
  return captioned([header.map(escaped), rule, ...rows.map((row) => row.map(escaped))].map(line), table, escaped);
}

/** Figures go in as numbers, so that a negative one is not guarded as if it were a formula. */
function asCsv({ header, rows, textColumns }: Table): string {
  const typed = (cell: string, at: number) => (at >= textColumns && /^-?[\d.]+$/.test(cell) ? Number(cell) : cell);
  return csvLines([header, ...rows.map((row) => row.map(typed))]).trimEnd();
}

const LATEX: Record<string, string> = {
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  // After a row's end or a rule, these would be read as its argument.
  "[": "{[}",
  "*": "{*}",
};

/** For the booktabs package. */
function asLatex(table: Table): string {
  const escaped = (cell: string) => cell.replace(/[\\~^<>|[*&%$#_{}]/g, (sign) => LATEX[sign] ?? `\\${sign}`);
  const [header, ...rows] = padded(table, escaped).map((row) => `${row.join(" & ")} \\\\`);
  const columns = table.header.map((_, at) => (at < table.textColumns ? "l" : "r")).join("");
  const lines = [
    `\\begin{tabular}{${columns}}`,
    "\\toprule",
    header!,
    "\\midrule",
    ...rows,
    "\\bottomrule",
    "\\end{tabular}",
  ];
  return captioned(lines, table, escaped);
}

export const LAYOUTS = { text: asText, markdown: asMarkdown, csv: asCsv, latex: asLatex };
export type Layout = keyof typeof LAYOUTS;
