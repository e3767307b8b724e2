import { merged } from "../src/collections/records.ts";
import type { Scenes } from "../src/domain/scene.ts";
import { describeCondition, holds } from "./conditions.ts";
import { settingsIn } from "./context.ts";
import { emitterOf, type NodeConfig } from "./nodes.ts";
import type { State } from "./state.ts";
import { type Step, stagesOf } from "./steps.ts";
import type { Topology } from "./topology-schema.ts";
import { isCritic } from "./wiring.ts";

/** A step, or a node with no step: the graph's first, its last, or one that waits for the stage before it. */
export type Vertex = Pick<Step, "id"> & Partial<Pick<Step, "when" | "name">>;

export interface Layout {
  /** Each stage is one of LangGraph's supersteps. */
  stages: Vertex[][];
  /** The stages at the two ends of the loop. */
  loop: { from: number; to: number } | undefined;
}

const isConditional = (stage: Vertex[] = []) => stage.some(({ when }) => when !== undefined);

/**
 * An edge sees only what its own node wrote, so a choice after a parallel group is made by a node that waits for it.
 * So is the choice to go round again, where the loop's last step may be skipped.
 */
export function layoutOf({ parallel, loop }: Topology, steps: Step[], first: string, last: string): Layout {
  const given = stagesOf(steps, parallel);
  const stages: Vertex[][] = [[{ id: first }]];
  const ends = { from: 0, to: 0 };
  for (const [at, stage] of given.entries()) {
    const ids = stage.map(({ id }) => id);
    if (ids.includes(loop?.to ?? "")) ends.to = stages.length;
    stages.push(stage);
    const endsLoop = ids.includes(loop?.from ?? "");
    const needsJoin = stage.length > 1 ? endsLoop || isConditional(given[at + 1]) : endsLoop && isConditional(stage);
    if (needsJoin) stages.push([{ id: `after ${ids.join(" and ")}` }]);
    if (endsLoop) ends.from = stages.length - 1;
  }
  return { stages: [...stages, [{ id: last }]], loop: loop ? ends : undefined };
}

/** The nodes that may run next from a stage on, each with the words for its edge. */
function reachable(stages: Vertex[][], start: number, lead: string): [label: string, id: string][] {
  const end = stages.findIndex((stage, at) => at >= start && stage.some(({ when }) => when === undefined));
  return stages.slice(start, end + 1).flatMap((stage, skipped) =>
    stage.map(({ id, when }): [string, string] => {
      const condition = when ? describeCondition(when) : skipped > 0 && "otherwise";
      return [[lead, condition].filter(Boolean).join(", ") || "always", id];
    }),
  );
}

/** The nodes of the first stage from `start` on in which any condition holds. The steps passed over are reported. */
async function firstToRun(stages: Vertex[][], start: number, state: State, config: NodeConfig, scenes: Scenes) {
  const ids: string[] = [];
  for (let at = start; ids.length === 0; at++) {
    for (const { id, when, name } of stages[at]!) {
      if (when === undefined || (await holds(when, state, scenes))) ids.push(id);
      else emitterOf(config)?.({ type: "skipped", ...name!, reason: `it runs only on ${describeCondition(when)}` });
    }
  }
  return ids;
}

/** The graph keeps the count itself, so a critic of the user's own cannot loop for ever. */
function goesBack(from: Step, rounds: number | undefined, { round, critique }: State, config: NodeConfig): boolean {
  if (isCritic(from) && critique?.verdict !== "retry") return false;
  const { topology, enclosing, step } = from.layers;
  const settings = [settingsIn(config.context), enclosing, step].reduce<unknown>(merged, topology) as Topology;
  return round < (rounds ?? settings.critique.retries + 1);
}

/** How a run goes on from a stage: to fixed nodes, or by a labelled choice. */
export function routeFrom(at: number, { stages, loop }: Layout, topology: Topology, steps: Step[], scenes: Scenes) {
  const from = at === loop?.from ? steps.find(({ id }) => id === topology.loop?.from) : undefined;
  if (!from && !isConditional(stages[at + 1])) return stages[at + 1]!.map(({ id }) => id);
  const [back, on] = !from ? ["", ""] : isCritic(from) ? ["retry", "accept"] : ["next round", "done"];
  const backward = from ? reachable(stages, loop!.to, back) : [];
  const forward = reachable(stages, at + 1, on);
  const all = [...backward, ...forward];
  // LangGraph keys a node's edges by their labels.
  const keyOf = ([label, id]: [string, string]) =>
    all.filter(([other]) => other === label).length > 1 ? `${label}: ${id}` : label;
  return {
    edges: Object.fromEntries(all.map((edge) => [keyOf(edge), edge[1]])),
    async choose(state: State, config: NodeConfig): Promise<string[]> {
      const isBack = from !== undefined && goesBack(from, topology.loop?.rounds, state, config);
      const ids = await firstToRun(stages, isBack ? loop!.to : at + 1, state, config, scenes);
      return (isBack ? backward : forward).filter(([, id]) => ids.includes(id)).map(keyOf);
    },
  };
}
