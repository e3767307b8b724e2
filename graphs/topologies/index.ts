import { type Topology, topologyOf } from "../topology.ts";
import { BUILT_IN } from "./built-in.ts";

export { topologyOf };

export const TOPOLOGIES: readonly Topology[] = BUILT_IN.map(({ name }) => topologyOf(name));
