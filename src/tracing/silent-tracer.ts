import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";

/** LangChain adds its own tracer only to a run that has none. This one takes that place and does nothing. */
export class SilentTracer extends LangChainTracer {
  constructor() {
    super({ client: { createRun: async () => {}, updateRun: async () => {} } });
  }

  /** The original adopts an enclosing run's client, which is a real one. */
  override updateFromRunTree(): void {}
  override async onRunCreate(): Promise<void> {}
  override async onRunUpdate(): Promise<void> {}

  override copyWithTracingConfig(): this {
    return this;
  }
}
