// npx tsx examples/hand-wired.ts
// A graph of your own follows LangChain's settings: with LANGSMITH_TRACING set, it uploads what it sees.
import { END, START, StateGraph } from "@langchain/langgraph";
import {
  agentNode,
  DEMO_QUERY,
  intention,
  locationSelector,
  openDemo,
  openNode,
  outputSchema,
  profiler,
  queryInputSchema,
  reportNode,
  stateSchema,
  topologyOf,
} from "whither";

const whither = await openDemo();
const { services } = whither;
const options = topologyOf("full");

// A user with no history has no intention to infer.
const graph = new StateGraph({ state: stateSchema, input: queryInputSchema, output: outputSchema })
  .addNode("open", openNode(services))
  .addNode("profiler", agentNode(profiler, options, services))
  .addNode("intention", agentNode(intention, options, services))
  .addNode("selector", agentNode(locationSelector, options, services))
  .addNode("report", reportNode("hand-wired", services))
  .addEdge(START, "open")
  .addEdge("open", "profiler")
  .addConditionalEdges("profiler", ({ profile }) => (profile?.visits ? "intention" : "selector"))
  .addEdge("intention", "selector")
  .addEdge("selector", "report")
  .addEdge("report", END)
  .compile();

for (const user of [DEMO_QUERY.user, "newcomer"]) {
  const { steps, places } = (await graph.invoke({ ...DEMO_QUERY, user })).prediction!;
  console.log(`${user} in the generated city: ${steps.map(({ agent }) => agent).join(" > ")}: ${places[0]?.name}`);
}
await whither.close();
