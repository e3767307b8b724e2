import { existsSync } from "node:fs";
import type { ClientParts, ModelClient } from "../chat/client.ts";
import { connectModels, type ModelOptions, namesModel } from "../chat/connect.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";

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

  readonly connect = async (options: ModelOptions): Promise<ModelClient | undefined> => {
    const workspace = namesModel(options) ? this.#workspace : null;
    // A dry run makes no workspace.
    if (workspace && (options.mode !== "dry-run" || existsSync(workspace))) this.#store ??= await openStore(workspace);
    const models = await connectModels({ ...options, ...this.#parts }, this.#store);
    if (models) this.clients.push(models);
    return models;
  };

  async close(): Promise<void> {
    await this.#store?.close();
  }
}
