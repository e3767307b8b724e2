/** Printable ASCII with no space at either end: nearly every text, and nothing to clean. */
const PLAIN = /^[!-~](?:[ -~]*[!-~])?$/;

/** One spelling, on one line, for texts that look the same. Ids and names go through it whichever way they come in. */
export function oneSpelling(text: string): string {
  if (PLAIN.test(text)) return text;
  return text
    .normalize("NFC")
    .replace(/[\p{Cc}\p{Zs}\p{Cs}\u200b\ufeff]/gu, " ")
    .trim();
}
