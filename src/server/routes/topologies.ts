import { z } from "zod";
import { outlineOf } from "../../../graphs/outline.ts";
import type { Topology } from "../../../graphs/topology.ts";
import type { App, Backing } from "../context.ts";
import { type TopologyBody, topologySchema } from "../schemas.ts";
import { answer, FAILURES } from "./common.ts";

function bodyOf(topology: Topology): TopologyBody {
  const agents = outlineOf(topology).nodes.map(({ id, description, writes }) => ({
    name: id,
    description,
    writes: [...writes],
  }));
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
    (c) => c.json({ topologies: topologies.map(bodyOf) }, 200),
  );
}
