import { sidSelector } from "../../agents/sid-selector.ts";
import { defineTopology } from "../topology.ts";

export const gnprSid = defineTopology({
  name: "gnpr-sid",
  description: "GNPR-SID: writes the next place's semantic id, by a small built-in generator or a fine-tuned model.",
  steps: [sidSelector.name],
  agents: [sidSelector],
  engine: "llm",
  memory: { lessons: 0 },
  fit: false,
});
