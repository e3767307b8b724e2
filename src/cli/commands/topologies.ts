import { dataOf, mermaidOf } from "../../../graphs/outline.ts";
import { TOPOLOGIES } from "../../../graphs/topologies/index.ts";
import { LAYOUTS } from "../../eval/tables.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

export const command = defineCommand("topologies", "list the built-in topologies, or check one and print it as Mermaid")
  .argument("[topology]", "a name, or a JSON or TypeScript file; with --json, all its options are printed")
  .action(async (choice: string | undefined, flags: CommonOptions) => {
    if (choice !== undefined) {
      const topology = await loadTopology(choice);
      const chart = await mermaidOf(topology);
      return printResult(flags, dataOf(topology), () => chart);
    }
    const rows = TOPOLOGIES.map(({ name, description }) => [name, description]);
    printResult(flags, TOPOLOGIES.map(dataOf), () =>
      LAYOUTS.text({ header: ["Name", "What it is"], rows, textColumns: 2 }),
    );
  });
