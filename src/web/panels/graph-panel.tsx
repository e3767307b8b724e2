import type { Outline, OutlineNode } from "../../../graphs/outline.ts";
import { counted } from "../../domain/wording.ts";
import { useDialog } from "../dialogs/dialog.tsx";
import { TranscriptDialog } from "../dialogs/transcript-dialog.tsx";
import { type Entry, nodeKeyOf } from "../state/run.ts";
import { type Side, useSide } from "../state/sides.ts";
import { formatElapsed, titleOf } from "../words.ts";

/** Where in the run a part of the drawing lies. */
interface Where {
  side: Side;
  /** The ids of the nested topologies around it. */
  path: string[];
}

const nodesIn = ({ nodes }: Outline, ids: string[]) => nodes.filter(({ id }) => ids.includes(id));
const widestOf = (nodes: OutlineNode[]) => Math.max(...nodes.map(({ topology }) => (topology ? widthOf(topology) : 1)));
/** In lamps. */
const widthOf = (outline: Outline): number =>
  outline.stages.reduce((sum, ids) => sum + widestOf(nodesIn(outline, ids)), 0);
/** How many subgraphs lie one inside another here. */
const depthOf = ({ topology }: OutlineNode): number => (topology ? 1 + Math.max(...topology.nodes.map(depthOf)) : 0);

/** The entries of a node and of all that is inside it. */
function entriesUnder(entries: Entry[], path: string[]): Entry[] {
  return entries.filter((entry) => path.every((id, at) => [...(entry.path ?? []), entry.id][at] === id));
}

function statusOf(own: Entry[], samples: number, isRunning: boolean): [state: string, note: string] {
  const last = own.at(-1);
  if (!last) return ["waiting", ""];
  if (last.skipped) return ["skipped", "skipped"];
  if (last.kept) return ["kept", last.kept];
  const latest = own.slice(-samples);
  if (latest.some(({ decision }) => !decision)) return isRunning ? ["working", "working"] : ["waiting", "stopped"];
  const engines = [...new Set(latest.map(({ engine }) => engine))].join("/");
  return ["done", `${engines}, ${formatElapsed(Math.max(...latest.map(({ elapsedMs = 0 }) => elapsedMs)))}`];
}

function Node({ node, order, side, path }: Where & { node: OutlineNode; order: number }) {
  const { entries, isRunning, learned } = useSide(side);
  const open = useDialog();
  const { id, agent, description, when, samples, topology } = node;
  const own = entriesUnder(entries, [...path, id]);
  const times = samples > 1 && <span class="samples">×{samples}</span>;
  const condition = when && <small class="condition">if {when}</small>;
  if (topology) {
    const isSkipped = own.at(-1)?.skipped !== undefined && nodeKeyOf(own.at(-1)!) === nodeKeyOf({ path, id });
    return (
      <div
        class="subgraph"
        data-state={isSkipped ? "skipped" : own.length > 0 ? "entered" : "waiting"}
        title={description}
      >
        <Graph outline={topology} side={side} path={[...path, id]} />
        <p class="caption">
          <b>{id === agent ? id : `${id}: ${agent}`}</b> {times} {condition} {isSkipped && <small>skipped</small>}
        </p>
      </div>
    );
  }
  const [state, note] = statusOf(own, samples, isRunning);
  const read = () => open(<TranscriptDialog node={node} side={side} path={path} />);
  return (
    <button
      type="button"
      class="node"
      title={description}
      data-agent={agent}
      data-state={state}
      aria-haspopup="dialog"
      onClick={read}
    >
      <span class="lamp">
        {order}
        {times}
      </span>
      <b>{titleOf(id)}</b>
      {condition}
      <small class="note">{(agent === "reflector" && state === "done" && learned) || note}</small>
    </button>
  );
}

function Loop({ outline, side, path }: Where & { outline: Outline }) {
  const { entries } = useSide(side);
  const { from, to, rounds, untilAccepted } = outline.loop!;
  // Each stage has two columns, so that the loop can run from the middle of one to the middle of another.
  const middleOf = (id: string) => 2 * outline.stages.findIndex((ids) => ids.includes(id)) + 2;
  const firsts = entriesUnder(entries, [...path, to]).filter(({ sample }) => !sample);
  const returns = firsts.filter((entry) => nodeKeyOf(entry) === nodeKeyOf(firsts[0]!)).length - 1;
  const taken = untilAccepted
    ? `sent back ${returns === 1 ? "once" : counted(returns, "time")}`
    : `round ${returns + 1} of ${rounds}`;
  const isSelf = middleOf(to) === middleOf(from);
  return (
    <li
      class={`loop${returns > 0 ? " taken" : ""}${isSelf ? " self" : ""}`}
      style={{
        gridColumn: `${middleOf(to) - Number(isSelf)} / ${middleOf(from) + Number(isSelf)}`,
        "--own-depth": String(Math.max(...nodesIn(outline, [from, to]).map(depthOf))),
      }}
    >
      <span>{returns > 0 ? taken : untilAccepted ? "send back" : counted(rounds, "round")}</span>
    </li>
  );
}

/** Stages run from left to right, and the steps of one stage, which run at once, stand one under another. */
function Graph({ outline, ...where }: Where & { outline: Outline }) {
  const stages = outline.stages.map((ids) => nodesIn(outline, ids));
  const columns = stages.map((nodes) => `repeat(2, ${widestOf(nodes)}fr)`).join(" ");
  const depth = Math.max(...outline.nodes.map(depthOf));
  return (
    <ol class="graph" style={{ gridTemplateColumns: columns, "--depth": String(depth) }}>
      {stages.map((nodes, at) => (
        <li key={at} class="steps">
          {nodes.map((node) => (
            <div
              key={node.id}
              class={node.when ? "step branch" : "step"}
              style={{ "--own-depth": String(depthOf(node)) }}
            >
              <Node node={node} order={at + 1} {...where} />
            </div>
          ))}
        </li>
      ))}
      {outline.loop && <Loop outline={outline} {...where} />}
    </ol>
  );
}

function GraphRow({ side }: { side: Side }) {
  const { outline } = useSide(side);
  if (!outline) return null;
  return (
    <div class={`graph-row ${side}`}>
      <h2 class="tag" title={outline.description}>
        {outline.name}
      </h2>
      <Graph outline={outline} side={side} path={[]} />
    </div>
  );
}

/** Each topology's graph, whose agents light up as their events arrive. */
export function GraphPanel() {
  return (
    <div id="graphs" class="panel">
      <GraphRow side="own" />
      <GraphRow side="rival" />
    </div>
  );
}
