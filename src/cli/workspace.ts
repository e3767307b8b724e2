import { Whither, type WhitherOptions } from "../engine/whither.ts";
import type { CommonOptions } from "./options.ts";

/** Opens the command's workspace, which must exist unless `create` says otherwise, and closes it afterwards. */
export async function withWhither<T>(
  { workspace }: CommonOptions,
  work: (whither: Whither) => Promise<T>,
  options: WhitherOptions = {},
): Promise<T> {
  const whither = await Whither.open({ workspace, create: false, ...options });
  try {
    return await work(whither);
  } finally {
    await whither.close();
  }
}
