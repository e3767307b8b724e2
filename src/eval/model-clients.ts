import { existsSync } from "node:fs";
import type { Services } from "../../agents/executor.ts";
import type { ClientParts, ModelClient } from "../chat/client.ts";
import { connectModels, type ModelOptions, openModels } from "../chat/connect.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import type { CheckedRun } from "./prepared-run.ts";

/** Opens a client. It is called only for a run that names a model. */
export type Connect = (options: ModelOptions) => Promise<ModelClient | undefined>;

export type ModelAccess = Pick<Services, "models" | "connect">;

/** A hand-wired graph's nodes may name models unseen, so its client is opened when the first does. */
export async function modelsFor(
  { asksModel, models }: CheckedRun,
  connect: Connect = connectModels,
): Promise<ModelAccess> {
  if (asksModel) return { models: await connect(models) };
  let late: ReturnType<Connect> | undefined;
  return {
    // This gives no client, but it refuses an engine that needs one.
    models: await connectModels(models),
    async connect() {
      late ??= connect({ ...models, inTopology: true });
      return (await late)!;
    },
  };
}

/**
 * Connects an evaluation to its models. Replies go to a workspace's cache, so that none is paid for twice and `forget`
 * reaches them. With no model named the workspace is not even opened; with no workspace each client has its own cache.
 */
export class ModelClients {
  /** One for each group of runs that named a model. */
  readonly clients: ModelClient[] = [];
  readonly #workspace: string | null;
  readonly #parts: Omit<ClientParts, "cache">;
  #store: Store | undefined;

  constructor(workspace: string | null, parts: Omit<ClientParts, "cache"> = {}) {
    this.#workspace = workspace;
    this.#parts = parts;
  }

  readonly connect: Connect = async (options) => {
    const workspace = this.#workspace;
    // A dry run makes no workspace.
    if (workspace && (options.mode !== "dry-run" || existsSync(workspace))) this.#store ??= await openStore(workspace);
    const models = await openModels({ ...options, ...this.#parts }, this.#store);
    this.clients.push(models);
    return models;
  };

  async close(): Promise<void> {
    await this.#store?.close();
  }
}
