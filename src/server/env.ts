import type { HttpBindings } from "@hono/node-server";

/** What every handler can read of its request, beside Hono's own. */
export interface Env {
  Bindings: HttpBindings;
  Variables: {
    requestId: string;
    failure: { code: string; error: unknown } | undefined;
  };
}
