import type { TraceEvent } from "../domain/trace.ts";
import { counted } from "../domain/wording.ts";
import type { TopologyBody } from "../server/schemas.ts";
import { el } from "./dom.ts";
import { formatElapsed, titleOf } from "./words.ts";

type NodeState = "waiting" | "working" | "done" | "kept";

/** One topology's graph, whose agents light up as their events arrive. */
export class GraphView {
  readonly element: HTMLElement;
  readonly #topology: TopologyBody;
  readonly #nodes = new Map<string, { item: HTMLElement; note: HTMLElement; turns: number }>();
  readonly #loopLabel = el("span", "send back");
  readonly #loop = el("li.loop", this.#loopLabel);
  #loops = 0;

  constructor(topology: TopologyBody, side: "own" | "rival") {
    this.#topology = topology;
    const list = el("ol.graph");
    // Two columns a node, so that the loop can run from the middle of one to the middle of another.
    list.style.setProperty("--columns", String(2 * topology.agents.length));
    topology.agents.forEach(({ name, description }, at) => {
      const note = el("small");
      const item = el("li.node", el("span.lamp", String(at + 1)), el("b", titleOf(name)), note);
      Object.assign(item.dataset, { agent: name, state: "waiting" });
      item.title = description;
      item.classList.toggle(
        "alongside",
        topology.parallel.some((group) => group.indexOf(name) > 0),
      );
      this.#nodes.set(name, { item, note, turns: 0 });
      list.append(item);
    });
    if (topology.loop) {
      const middleOf = (name: string) => 2 * topology.agents.findIndex((agent) => agent.name === name) + 2;
      this.#loop.style.gridColumn = `${middleOf(topology.loop.to)} / ${middleOf(topology.loop.from)}`;
      list.append(this.#loop);
    }
    const name = Object.assign(el("h2.tag", topology.name), { title: topology.description });
    this.element = el(`div.graph-row.${side}`, name, list);
  }

  /** Marks the agents up to one as taken from a checkpoint. */
  keepUpTo(last: string): void {
    for (const name of this.#nodes.keys()) {
      this.#mark(name, "kept", name === last ? "edited" : "checkpoint");
      if (name === last) return;
    }
  }

  show(event: TraceEvent): void {
    if (event.type === "agent-start") {
      const turns = ++this.#nodes.get(event.agent)!.turns;
      if (turns > 1 && event.agent === this.#topology.loop?.to) {
        this.#loop.classList.add("taken");
        this.#loopLabel.textContent = `sent back ${this.#loops++ === 0 ? "once" : counted(this.#loops, "time")}`;
      }
      this.#mark(event.agent, "working", "working");
    }
    if (event.type === "agent-end")
      this.#mark(event.agent, "done", `${event.engine}, ${formatElapsed(event.elapsedMs)}`);
  }

  /** The reflector's other turn, after the outcome. */
  showLearning(note: string, state: NodeState): void {
    if (this.#nodes.has("reflector")) this.#mark("reflector", state, note);
  }

  /** Leaves no lamp burning after a failure. */
  stop(): void {
    for (const [name, { item }] of this.#nodes) {
      if (item.dataset.state === "working") this.#mark(name, "waiting", "stopped");
    }
  }

  #mark(agent: string, state: NodeState, text: string): void {
    const { item, note } = this.#nodes.get(agent)!;
    item.dataset.state = state;
    note.textContent = text;
  }
}
