import { generateCity } from "../datasets/generated-city.ts";
import { trainingOnDemand } from "./sid.ts";
import { Whither, type WhitherOptions } from "./whither.ts";

/** A Monday lunchtime just after the generated city's last visit. */
export const DEMO_QUERY = { user: "resident-1", at: "2024-02-26T12:30" };

/** A workspace in memory that holds the generated city. */
export async function openDemo(options: Omit<WhitherOptions, "workspace"> = {}): Promise<Whither> {
  const whither = await Whither.open({ ...options, workspace: ":memory:" });
  await whither.store.addVisits(generateCity());
  whither.services.scenes = trainingOnDemand(whither);
  return whither;
}
