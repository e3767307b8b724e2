import { INTENT_POI_ABLATIONS } from "./intent-poi/ablations.ts";
import { ZHMF_ABLATIONS } from "./zhmf/ablations.ts";

/** The papers' ablations, each a change that a topology file could make itself. */
export const ABLATIONS = { ...INTENT_POI_ABLATIONS, ...ZHMF_ABLATIONS };
