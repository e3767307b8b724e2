import { dateIn } from "./cells/times.ts";
import { DATE_ORDERS, type DateOrder } from "./options.ts";
import { badFile, quoted } from "./refusals.ts";
import type { Table } from "./table.ts";

/**
 * The order of day and month in dates such as 03/04/2012, settled by every date in the table. Undefined when its
 * dates are not of that kind. Throws when they leave it open, or contradict each other.
 */
export async function settleDateOrder(
  table: Table,
  sample: string[][],
  timeText: (row: string[]) => string,
): Promise<DateOrder | undefined> {
  const ordersOf = (text: string, readings: object) =>
    // A short year comes first only among dashes: 24/03/15 is never 2024.
    DATE_ORDERS.filter((order) => order in readings && (order !== "ymd" || text.includes("-")));
  const dateOf = (row: string[]) => dateIn(timeText(row));
  if (!sample.map(dateOf).some(({ readings }) => DATE_ORDERS.some((order) => order in readings))) return undefined;

  let open: DateOrder[] = [...DATE_ORDERS];
  let narrowedBy = "";
  const dates = new Map<string, { where: string; days: Partial<Record<DateOrder, number>> }>();
  for await (const { cells, lines } of table.rows()) {
    cells.forEach((row, at) => {
      const { text, readings } = dateOf(row);
      const orders = dates.has(text) ? [] : ordersOf(text, readings);
      if (orders.length === 0) return;
      const where = `${quoted(text.trim())} at ${table.unit} ${lines[at]}`;
      dates.set(structuredClone(text), { where, days: readings });
      const left = open.filter((order) => orders.includes(order));
      if (left.length === 0) {
        const cause = `${table.name} mixes orders of day and month: ${narrowedBy}, and ${where}.`;
        throw badFile(cause, "Correct it, or give --date-order dmy or mdy to reject the rows that do not fit.");
      }
      if (left.length < open.length) [open, narrowedBy] = [left, where];
    });
  }
  const doubt = [...dates].find(([, { days }]) => new Set(open.map((order) => days[order])).size > 1);
  // No locale writes the month first between dots.
  if (!doubt || (open[0] === "dmy" && [...dates.keys()].every((text) => text.includes(".")))) return open[0];
  const cause = `The dates in ${table.name} do not settle whether the day or the month comes first, as in ${doubt[1].where}.`;
  throw badFile(cause, `Give ${open.map((order) => `--date-order ${order}`).join(" or ")}.`);
}
