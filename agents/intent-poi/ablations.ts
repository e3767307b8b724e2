export const INTENT_POI_ABLATIONS = {
  "A.1": { intention: { profile: false } },
  "A.2": { peers: { count: 0 } },
  "A.3": { selector: { profile: false } },
  "A.4": { without: ["intention"] },
  "A.5": { without: ["profiler", "intention"] },
};
