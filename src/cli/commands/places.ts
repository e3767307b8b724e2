import { Command } from "commander";
import { best } from "../../collections/sorted.ts";
import type { PlaceCorrection } from "../../domain/corrections.ts";
import { detailsOf, type View } from "../../domain/view.ts";
import type { PlaceEntry } from "../../domain/visit.ts";
import { counted, formatCount } from "../../domain/wording.ts";
import { Places } from "../../workspace/corrections.ts";
import { type CommonOptions, decimalNumber, defineCommand, wholeNumber } from "../options.ts";
import { printResult } from "../output.ts";
import { withHistory } from "../stored-history.ts";

function describePlace({ place, name, category, lat, lon }: PlaceEntry): string {
  return [place, name, category, lat === null ? null : `${lat}, ${lon}`].filter((part) => part !== null).join("  ");
}

function mostVisited(view: View, search: string, limit: number) {
  const wanted = search.toLowerCase();
  const found = view
    .places()
    .filter(({ id, name, category }) => [id, name, category].some((text) => text?.toLowerCase().includes(wanted)));
  const rows = found.map((place) => ({ place: place.id, ...detailsOf(place), visits: view.visitsTo(place).length }));
  return best(rows, limit, ({ visits }) => visits);
}

const list = defineCommand("list", "list the most visited places, with their ids")
  .option("--search <text>", "only those with this in their id, name or category", "")
  .option("--limit <count>", "how many", wholeNumber(1), 20)
  .action(async (flags: CommonOptions & { search: string; limit: number }) => {
    const rows = mostVisited(
      await withHistory(flags, (_, history) => history(), { readOnly: true }),
      flags.search,
      flags.limit,
    );
    const lines = rows.map((row) => `${formatCount(row.visits).padStart(7)}  ${describePlace(row)}`);
    printResult(flags, rows, () => lines.join("\n") || "No place was found.");
  });

const set = defineCommand("set", "correct a place, for all its visits and for later imports")
  .argument("<id>", "the place's id")
  .option("--name <text>", "what to call it")
  .option("--category <text>", "what kind of place it is")
  .option("--lat <degrees>", "with --lon, where it is", decimalNumber)
  .option("--lon <degrees>", "with --lat, where it is", decimalNumber)
  .action(async (id: string, flags: CommonOptions & PlaceCorrection) => {
    const { name, category, lat, lon } = flags;
    const place = await withHistory(flags, (...opened) => new Places(...opened).set(id, { name, category, lat, lon }));
    printResult(flags, place, describePlace);
  });

const merge = defineCommand("merge", "make one place part of another, for later imports too")
  .argument("<from>", "the id of the place that goes")
  .argument("<into>", "the id of the place that stays")
  .action(async (from: string, into: string, flags: CommonOptions) => {
    const merged = await withHistory(flags, (...opened) => new Places(...opened).merge(from, into));
    printResult(
      flags,
      merged,
      ({ visits }) => `Moved ${counted(visits, "visit")} from "${merged.from}" to "${merged.into}".`,
    );
  });

export const command = new Command("places")
  .description("list, correct or merge places")
  .addCommand(list, { isDefault: true })
  .addCommand(set)
  .addCommand(merge);
