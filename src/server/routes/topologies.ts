import { z } from "zod";
import { outlineOf } from "../../../graphs/outline.ts";
import type { Topology } from "../../../graphs/topology.ts";
import type { App, Backing } from "../context.ts";
import type { TopologyBody } from "../schemas.ts";
import { answer, FAILURES } from "./common.ts";

const described = { description: z.string(), writes: z.array(z.string()).readonly() };

const topologySchema = z
  .object({
    name: z.string(),
    description: z.string(),
    nodes: z.array(
      z.object({
        id: z.string(),
        agent: z.string().describe("The agent's name, or the nested topology's."),
        ...described,
        when: z.string().nullable().describe("Its condition, in words."),
        samples: z.int(),
        topology: z.unknown().describe("A nested topology's name, description, nodes, stages and loop; else null."),
      }),
    ),
    stages: z.array(z.array(z.string())).describe("The ids of the nodes, grouped as they run."),
    loop: z.object({ from: z.string(), to: z.string(), rounds: z.int(), untilAccepted: z.boolean() }).nullable(),
    agents: z.array(z.object({ name: z.string(), ...described })).describe("The nodes in short, named by their ids."),
    parallel: z.array(z.array(z.string())).describe("The stages that hold several nodes."),
  })
  .meta({ id: "Topology" });

function bodyOf(topology: Topology): TopologyBody {
  const outline = outlineOf(topology);
  const agents = outline.nodes.map(({ id, description, writes }) => ({ name: id, description, writes }));
  return { ...outline, agents, parallel: topology.parallel };
}

export function addTopologyRoutes(app: App, { topologies }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/topologies",
      operationId: "listTopologies",
      summary: "List the topologies that a request can name, the default first",
      responses: { 200: answer(z.object({ topologies: z.array(topologySchema) }), "All of them."), ...FAILURES },
    },
    (c) => c.json({ topologies: topologies.map(bodyOf) }, 200),
  );
}
