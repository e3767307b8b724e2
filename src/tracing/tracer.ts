import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";

/** A service that takes traces. */
export interface Destination {
  /** The callback handler for one run. */
  tracer(): BaseCallbackHandler;
  flush(): Promise<void>;
}
