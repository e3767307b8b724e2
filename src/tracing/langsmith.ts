import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { Client } from "langsmith";
import { WhitherError } from "../domain/errors.ts";
import type { Destination } from "./tracer.ts";

/** LangSmith, as LANGSMITH_API_KEY, LANGSMITH_ENDPOINT and LANGSMITH_PROJECT describe it. */
export function open(): Destination {
  const isSet = (name: string) => process.env[`LANGSMITH_${name}`] || process.env[`LANGCHAIN_${name}`];
  if (!isSet("API_KEY") && !isSet("ENDPOINT")) {
    throw new WhitherError("invalid-input", "There is no key for LangSmith.", "Set LANGSMITH_API_KEY.");
  }
  const client = new Client();
  return {
    tracer: () => new LangChainTracer({ client }),
    async flush() {
      await awaitAllCallbacks();
      await client.awaitPendingTraceBatches();
    },
  };
}
