/** A file may import from its own layer and from those before it. */
const LAYERS = [
  "src/(collections|runtime|domain)/",
  "src/(tracing|output)/",
  "src/(history|store|import|export|datasets)/",
  "src/(ranker|notes|sid|chat)/|memory/|prompts/",
  "agents/",
  "graphs/",
  "src/(workspace|fit|forecast)/",
  "src/eval/",
  "src/queue/",
  "src/(cli|server|web|mcp|studio)/|src/(studio|index)\\.ts",
];
const anyOf = (layers) => `^(${layers.join("|")})`;

module.exports = {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, at) => ({
      name: "one-way",
      from: { path: anyOf([layer]) },
      to: { path: anyOf(LAYERS.slice(at + 1)) },
    })),
    { name: "in-no-layer", from: { pathNot: anyOf(LAYERS) }, to: {} },
    {
      name: "only-through-the-view",
      comment: "What decides a prediction can reach stored data only through the view that it is given.",
      from: { path: "^(agents|graphs|prompts|src/(ranker|notes|sid))/" },
      to: { path: [anyOf([LAYERS[2]]), "^(node:)?fs(/|$)"] },
    },
    { name: "no-cycle", from: {}, to: { circular: true } },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: { doNotFollow: "node_modules", exclude: "^node_modules|/node_modules/", tsPreCompilationDeps: true },
};
