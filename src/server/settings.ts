import { z } from "zod";

export const MAX_BODY_BYTES = 1024 * 1024;
export const MAX_BATCH = 100;
/** Marks the runs that a server may prune. */
export const MADE_BY = "serve";
const MIN_TOKEN_LENGTH = 16;

const isOrigin = (text: string) => URL.canParse(text) && new URL(text).origin === text;
/** The page's content policy names the tile server, so its host may hold no placeholder but Leaflet's `{s}`. */
const TILE_URL = /^https?:\/\/(\{s\}\.)?[\w.-]+(:\d+)?\/(?=.*\{z\})(?=.*\{x\})(?=.*\{-?y\})\S+$/;

/** What whoever starts a server decides. No request can change any of it. */
export const serverSettingsSchema = z.object({
  host: z.string().min(1).default("127.0.0.1"),
  port: z.int().min(0).max(65535).default(4780),
  token: z
    .string()
    .min(MIN_TOKEN_LENGTH)
    .regex(/^[\x21-\x7e]*$/, "expected ASCII without spaces")
    .or(z.literal(false))
    .optional(),
  allowHost: z.array(z.hostname().toLowerCase()).default([]),
  allowOrigin: z.array(z.string().refine(isOrigin, "expected an origin such as https://app.example.com")).default([]),
  maxInFlight: z.int().min(1).default(64),
  keepDays: z.number().positive().default(7),
  keepPredictions: z.int().min(1).default(2000),
  tiles: z.string().regex(TILE_URL, "expected a URL such as https://tiles.example.com/{z}/{x}/{y}.png").optional(),
  tilesCredit: z.string().optional(),
});
export type ServerSettings = z.output<typeof serverSettingsSchema>;
