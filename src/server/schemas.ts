import { z } from "zod";
import type { Outline } from "../../graphs/outline.ts";
import { foundPlaceSchema } from "../workspace/listings/places.ts";

export const errorSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string().describe("The cause, and then the remedy."),
      fields: z.array(z.string()).describe("The fields of the request that were wrong."),
    }),
  })
  .meta({ id: "Error" });
export type ErrorBody = z.infer<typeof errorSchema>;

export const placeSchema = foundPlaceSchema.omit({ visits: true, userVisits: true });
export type PlaceBody = z.infer<typeof placeSchema>;

export const countedPlaceSchema = foundPlaceSchema.meta({ id: "Place" });
export type CountedPlace = z.infer<typeof countedPlaceSchema>;

export const visitSchema = z
  .object({
    at: z.string().describe("In UTC."),
    until: z.string().nullable().describe("The end, if known."),
    offsetMin: z.number(),
    place: placeSchema,
  })
  .meta({ id: "Visit" });
export type VisitBody = z.infer<typeof visitSchema>;

export const userSchema = z
  .object({ id: z.string(), visits: z.int(), firstAt: z.string(), lastAt: z.string() })
  .meta({ id: "User" });
export type UserBody = z.infer<typeof userSchema>;

/** `agents` and `parallel` are the outermost steps again, in short. */
export type TopologyBody = Outline & {
  agents: { name: string; description: string; writes: readonly string[] }[];
  parallel: string[][];
};

/** What the page needs to know about its server. */
export interface PageSettings {
  /** Drawn from the start. */
  tiles?: string;
  tilesCredit?: string;
  /** Drawn only once the reader asks for streets. */
  defaultTiles: string;
  /** What to put after `--workspace` in advice. It is absent for the default folder, and never holds a password. */
  workspace?: string;
  /** Whether questions cost model calls, so that the page should not ask a dozen unbidden. */
  usesModels: boolean;
  /** The question to open with. */
  example?: { user: string; at: string };
  /** A line to show under the title. */
  caption?: string;
}
