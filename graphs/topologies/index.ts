import { WhitherError } from "../../src/domain/errors.ts";
import type { Topology } from "../topology.ts";
import { baselines } from "./baselines.ts";
import { full } from "./full.ts";
import { gnprSid } from "./gnpr-sid.ts";
import { intentPoi } from "./intent-poi.ts";
import { zhmf } from "./zhmf.ts";

export const TOPOLOGIES: readonly Topology[] = [full, intentPoi, zhmf, gnprSid, ...baselines];

/** A built-in topology by name, or the topology itself. */
export function topologyOf(choice: string | Topology = full): Topology {
  const topology = typeof choice === "string" ? TOPOLOGIES.find(({ name }) => name === choice) : choice;
  if (topology) return topology;
  const names = TOPOLOGIES.map(({ name }) => name).join(", ");
  throw new WhitherError("invalid-topology", `There is no topology named "${choice}".`, `Choose one of: ${names}.`);
}
