import type { Topology } from "./topology.ts";
import { stagesOf } from "./wiring.ts";

/** A flowchart of a topology. Validation leaves no character in an agent's name that Mermaid would read. */
export function mermaidOf(topology: Topology): string {
  const { steps, loop, critique } = topology;
  const idOf = (name: string) => `agent${steps.indexOf(name) + 1}`;
  const agents = stagesOf(topology).map((stage) => stage.map(idOf));
  const stages = [["query"], ...agents, ["prediction"]].map((ids) => ids.join(" & "));
  const target = loop && agents.find((ids) => ids.includes(idOf(loop.to)))!.join(" & ");
  const lines = [
    "query([query])",
    ...steps.map((name) => `${idOf(name)}["${name}"]`),
    "prediction([prediction])",
    stages.join(" --> "),
    ...(loop ? [`${idOf(loop.from)} -. "retry, at most ${critique.retries}" .-> ${target}`] : []),
  ];
  return ["flowchart LR", ...lines].join("\n  ");
}
