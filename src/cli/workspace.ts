import { Whither, type WhitherOptions } from "../workspace/whither.ts";
import { printUsage } from "./model-options.ts";
import type { CommonOptions } from "./options.ts";

/**
 * Opens the command's workspace, which must exist unless `create` says otherwise, and closes it afterwards.
 * What models cost is printed even when the work fails.
 */
export async function withWhither<T>(
  { workspace, json }: CommonOptions,
  work: (whither: Whither) => Promise<T>,
  options: WhitherOptions = {},
): Promise<T> {
  const whither = await Whither.open({ workspace, create: false, ...options });
  try {
    return await work(whither);
  } finally {
    printUsage({ json }, whither.services.models);
    await whither.close();
  }
}
