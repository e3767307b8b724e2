import { buildPredictionGraph } from "../graphs/prediction-graph.ts";
import { topologyOf } from "../graphs/topology.ts";
import type { TopologyChoice } from "../graphs/topology-schema.ts";
import { modelsFromEnvironment } from "./chat/connect.ts";
import { formatInstant } from "./domain/time.ts";
import { markRunning } from "./store/studio-threads.ts";
import { workspaceToServe } from "./studio/config.ts";
import { DEMO_QUERY, openDemo } from "./workspace/demo.ts";
import { loadTopology } from "./workspace/load-topology.ts";
import { Whither } from "./workspace/whither.ts";

// Given a LangSmith key, the dev server invites Studio's page to trace every run unless it is told not to.
process.env.LANGSMITH_TRACING = "false";
// The server may outlive the command that started it, and it is the server that holds the threads.
if (process.env.WHITHER_STUDIO_FOLDER) markRunning(process.env.WHITHER_STUDIO_FOLDER);

const workspace = workspaceToServe(process.env.WHITHER_WORKSPACE);
const models = modelsFromEnvironment(process.env);
const whither = workspace ? await Whither.open({ workspace, create: false, models }) : await openDemo({ models });

const latest = (await whither.scenes.current()).history.before(Infinity).visits().at(-1);
const example = workspace ? latest && { user: latest.user, at: formatInstant(latest.atMs) } : DEMO_QUERY;

/**
 * A topology's graph over the workspace that Studio serves: WHITHER_WORKSPACE, else .whither, else the generated city.
 *
 * @example
 * export const graph = studioGraph(defineTopology({ name: "direct", steps: ["location-selector"] }));
 */
export function studioGraph(choice: TopologyChoice) {
  const topology = topologyOf(choice);
  const description = workspace ? topology.description : `${topology.description} Serving the generated city.`;
  return buildPredictionGraph({ ...topology, description }, whither.services, { example });
}

/** The graph of a built-in topology or a file, built when it is asked for. A JSON file is read again for each run. */
export const graphFactory = (choice: string | undefined) => async () => studioGraph(await loadTopology(choice));

export const full = studioGraph("full");
export const intent_poi = studioGraph("intent-poi");
export const zhmf = studioGraph("zhmf");
export const gnpr_sid = studioGraph("gnpr-sid");
export const { feedback } = whither;

/** The topology or file that WHITHER_TOPOLOGY names. */
export const custom = graphFactory(process.env.WHITHER_TOPOLOGY || undefined);
