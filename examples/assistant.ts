// OPENAI_API_KEY=... npx tsx examples/assistant.ts MODEL "I feel like a workout. Where will I go at six?"
// A LangGraph agent that answers with Whither's tools, in the generated city. OPENAI_BASE_URL names another server.
// The model sees what the tools return, and so does LangSmith if LANGSMITH_TRACING is set.
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { DEMO_QUERY, openDemo, whitherTools } from "whither";

const [model, question = "Where will I have lunch, and why?"] = process.argv.slice(2);
if (!model) throw new Error("Name a chat model that can call tools.");

const whither = await openDemo();
const tools = whitherTools(whither, { user: DEMO_QUERY.user });
const chat = new ChatOpenAI({ model }).bindTools(tools);

const agent = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: [await chat.invoke(messages)] }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile();

const { messages } = await agent.invoke({
  messages: [
    { role: "system", content: `You help one person plan their day. Their local time is ${DEMO_QUERY.at}.` },
    { role: "user", content: question },
  ],
});
console.log(messages.findLast(({ type }) => type === "ai")!.text);
await whither.close();
