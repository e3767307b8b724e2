import { mermaidOf } from "../../../graphs/mermaid.ts";
import { TOPOLOGIES } from "../../../graphs/topologies/index.ts";
import type { Topology } from "../../../graphs/topology.ts";
import { LAYOUTS } from "../../eval/tables.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

const described = ({ agents: _, ...topology }: Topology) => topology;

export const command = defineCommand("topologies", "list the built-in topologies, or check one and print it as Mermaid")
  .argument("[topology]", "a name, or a JSON or TypeScript file; with --json, all its options are printed")
  .action(async (choice: string | undefined, flags: CommonOptions) => {
    if (choice !== undefined) {
      const topology = await loadTopology(choice);
      return printResult(flags, described(topology), () => mermaidOf(topology));
    }
    const rows = TOPOLOGIES.map(({ name, description }) => [name, description]);
    printResult(flags, TOPOLOGIES.map(described), () =>
      LAYOUTS.text({ header: ["Name", "What it is"], rows, textColumns: 2 }),
    );
  });
