import { z } from "zod";
import { findAgent, type Topology } from "../../../graphs/topology.ts";
import type { App, Backing } from "../context.ts";
import { type TopologyBody, topologySchema } from "../schemas.ts";
import { answer, FAILURES } from "./common.ts";

function outlineOf(topology: Topology): TopologyBody {
  const agents = topology.steps.map((step) => {
    const { name, description, writes } = findAgent(topology, step)!;
    return { name, description, writes };
  });
  const { name, description, parallel, loop } = topology;
  return { name, description, agents, parallel, loop };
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
    (c) => c.json({ topologies: topologies.map(outlineOf) }, 200),
  );
}
