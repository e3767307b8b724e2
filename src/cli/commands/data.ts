import { Argument, Command } from "commander";
import { PUBLIC_DATASETS } from "../../datasets/catalogue.ts";
import { fetchDataset } from "../../datasets/fetch-dataset.ts";
import { counted } from "../../domain/wording.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult, progressBar } from "../output.ts";

const fetchCommand = defineCommand("fetch", "download a public dataset from its publisher, and check its row counts")
  .addArgument(new Argument("<dataset>", "foursquare has New York and Tokyo").choices(Object.keys(PUBLIC_DATASETS)))
  .option("--to <folder>", "where to put the files", "data")
  .option("--url <url>", "another address for the same download")
  .action(async (name: keyof typeof PUBLIC_DATASETS, flags: CommonOptions & { to: string; url?: string }) => {
    const dataset = PUBLIC_DATASETS[name];
    const files = await fetchDataset({ ...dataset, url: flags.url ?? dataset.url }, flags.to, progressBar());
    printResult(flags, { files, credit: dataset.credit }, ({ credit }) =>
      [...files.map(({ path, rows }) => `${path}: ${counted(rows, "row")}, as published`), `Cite ${credit}.`].join(
        "\n",
      ),
    );
  });

export const command = new Command("data").description("fetch public datasets").addCommand(fetchCommand);
