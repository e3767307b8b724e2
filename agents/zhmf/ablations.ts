export const ZHMF_ABLATIONS = {
  "no-reflection": { memory: { lessons: 0 } },
  "no-hierarchy": { without: ["activity-planner"] },
};
