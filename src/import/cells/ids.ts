import { MAX_ID_LENGTH } from "../../domain/visit.ts";
import { BadRow, quoted } from "../refusals.ts";
import { isMissing, readText, THOUSANDS, ungrouped } from "./values.ts";

const SPREADSHEET_ERROR = /^#(REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|#+)$/;
const SCIENTIFIC = /^\d(?:[.,](\d+))?e\+(\d+)$/i;
const FLOAT = /^(-?\d+)[.,]0+$/;

/** Undoes what a program did to a column of whole numbers: "12.0" or "12,345". Ids such as "1.0, 1.1" are left. */
function restorerOf(sample: string[]): (id: string) => string {
  const cells = sample.map((cell) => readText(cell) ?? "").filter((cell) => !isMissing(cell));
  // A point between thousands cannot be told from an id such as 1.234.
  const isGrouped = (cell: string) => THOUSANDS.test(cell) && !cell.includes(".");
  if (
    cells.some((cell) => isGrouped(cell) && !FLOAT.test(cell)) &&
    cells.every((cell) => isGrouped(cell) || /^\d{1,3}$/.test(cell))
  ) {
    return (id) => (isGrouped(id) ? ungrouped(id) : id);
  }
  if (cells.some((cell) => /^-?\d+[.,]\d+$/.test(cell) && !FLOAT.test(cell))) return (id) => id;
  return (id) => id.replace(FLOAT, "$1");
}

/** Reads the ids in a column, given its first cells. Null where a cell says nothing. */
export function idReader(field: string, sample: string[]): (cell: string) => string | null {
  const restore = restorerOf(sample);
  return (cell) => {
    if (/^[\w-]{5,64}$|^\d+$/.test(cell) && cell.length <= MAX_ID_LENGTH) return cell;
    const id = readText(cell);
    if (id === null) return null;
    if (id.length > MAX_ID_LENGTH) throw new BadRow(`the ${field} id is longer than ${MAX_ID_LENGTH} characters`);
    if (SPREADSHEET_ERROR.test(id)) throw new BadRow(`the ${field} is the spreadsheet error ${id}`);
    const [scientific, decimals = "", exponent] = SCIENTIFIC.exec(id) ?? [];
    if (!scientific) return restore(id);
    const places = Number(exponent);
    if (decimals.length >= places && /^0*$/.test(decimals.slice(places)))
      return id.charAt(0) + decimals.slice(0, places);
    throw new BadRow(`the ${field} id ${quoted(id)} was rounded by a spreadsheet (save that column as text)`);
  };
}
