import { counted } from "../../domain/wording.ts";
import type { TopologyBody } from "../../server/schemas.ts";
import { usePage } from "../state/page.ts";
import type { Turn } from "../state/run.ts";
import { formatElapsed, titleOf } from "../words.ts";

function statusOf(turn: Turn | undefined, isRunning: boolean): [state: string, note: string] {
  if (!turn) return ["waiting", ""];
  if (turn.kept) return ["kept", turn.kept];
  if (turn.end) return ["done", `${turn.end.engine}, ${formatElapsed(turn.end.elapsedMs)}`];
  return isRunning ? ["working", "working"] : ["waiting", "stopped"];
}

function Graph({
  topology,
  side,
  turns,
  isRunning,
}: {
  topology: TopologyBody;
  side: string;
  turns: Turn[];
  isRunning: boolean;
}) {
  const { agents, loop, parallel } = topology;
  const middleOf = (name: string) => 2 * agents.findIndex((agent) => agent.name === name) + 2;
  const loops = turns.filter(({ agent }) => agent === loop?.to).length - 1;
  return (
    <div class={`graph-row ${side}`}>
      <h2 class="tag" title={topology.description}>
        {topology.name}
      </h2>
      <ol class="graph" style={{ "--columns": String(2 * agents.length) }}>
        {agents.map(({ name, description }, at) => {
          const [state, note] = statusOf(
            turns.findLast(({ agent }) => agent === name),
            isRunning,
          );
          return (
            <li
              key={name}
              class={parallel.some((group) => group.indexOf(name) > 0) ? "node alongside" : "node"}
              title={description}
              data-agent={name}
              data-state={state}
            >
              <span class="lamp">{at + 1}</span>
              <b>{titleOf(name)}</b>
              <small>{note}</small>
            </li>
          );
        })}
        {loop && (
          <li
            class={loops > 0 ? "loop taken" : "loop"}
            style={{ gridColumn: `${middleOf(loop.to)} / ${middleOf(loop.from)}` }}
          >
            <span>{loops > 0 ? `sent back ${loops === 1 ? "once" : counted(loops, "time")}` : "send back"}</span>
          </li>
        )}
      </ol>
    </div>
  );
}

/** Each topology's graph, whose agents light up as their events arrive. */
export function GraphPanel() {
  const { address, setup, turns, original, edited, rival } = usePage();
  const [own, other] = [address.topology, address.rival].map((wanted) =>
    setup?.topologies.find(({ name }) => name === wanted),
  );
  return (
    <div id="graphs" class="panel">
      {own && <Graph topology={own} side="own" turns={turns} isRunning={original.isLoading || edited.isLoading} />}
      {other && <Graph topology={other} side="rival" turns={rival.value?.turns ?? []} isRunning={rival.isLoading} />}
    </div>
  );
}
