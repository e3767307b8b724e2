import { styleText } from "node:util";
import type { Progress } from "../domain/fitted.ts";
import { formatCount } from "../domain/wording.ts";

/** Users' text must not move the cursor or restyle the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

/** Prints a result to stdout: as JSON with `--json`, else in words. */
export function printResult<T>(options: { json?: boolean }, result: T, describe: (result: T) => string): void {
  process.stdout.write(`${options.json ? JSON.stringify(result) : printable(describe(result))}\n`);
}

/** Prints a remark to stderr, so that stdout holds results alone. */
export function printNote(text: string, style: Parameters<typeof styleText>[0] = "dim"): void {
  process.stderr.write(`${styleText(style, printable(text), { stream: process.stderr })}\n`);
}

const BAR_WIDTH = 24;

/** A bar on stderr: redrawn in place on a terminal, and a line for each quarter in a log. */
export function progressBar(): Progress {
  const live = process.stderr.isTTY;
  let shown = "";
  return (stage, done, total) => {
    const share = total === 0 ? 1 : done / total;
    const step = `${stage} ${Math.floor(share * (live ? 200 : 4))}`;
    if (step === shown) return;
    shown = step;
    const bar = "█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
    const line = `${bar} ${stage} ${formatCount(done)}/${formatCount(total)}`;
    process.stderr.write(live ? `\r\u001b[2K${share < 1 ? line : ""}` : `${line}\n`);
  };
}
