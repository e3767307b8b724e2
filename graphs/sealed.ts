// Two savings for a graph that only our own code writes to and watches.
import { Runnable, type RunnableConfig } from "@langchain/core/runnables";
import { Annotation } from "@langchain/langgraph";
import { schemaMetaRegistry } from "@langchain/langgraph/zod";
import type { z } from "zod";

/** A state with the same channels, and no validation of what is written to them. */
export function unchecked<Schema extends z.ZodObject>(schema: Schema): Schema {
  return Annotation.Root(schemaMetaRegistry.getChannelsForSchema(schema)) as unknown as Schema;
}

type Step = (state: never, config: never) => Promise<unknown>;

class PlainStep extends Runnable {
  readonly lc_namespace = ["whither"];
  readonly #step: Step;

  constructor(step: Step) {
    super();
    this.#step = step;
  }

  invoke(state: never, config: RunnableConfig = {}): Promise<unknown> {
    return this.#step(state, config as never);
  }
}

/** A node or route without the ambient context that LangChain sets up for `interrupt` and for nested runnables. */
export function plain<Given extends Step>(step: Given): Given {
  return new PlainStep(step) as unknown as Given;
}
