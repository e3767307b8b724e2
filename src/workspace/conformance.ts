import assert from "node:assert/strict";
import type { Agent, Turn } from "../../agents/agent.ts";
import type { Settings } from "../../agents/settings.ts";
import { defineTopology, type TopologyInput } from "../../graphs/topology.ts";
import { generateCity } from "../datasets/generated-city.ts";
import type { Decision } from "../domain/blackboard.ts";
import type { Fitted } from "../domain/fitted.ts";
import type { QueryInput } from "../domain/query.ts";
import { formatInstant } from "../domain/time.ts";
import type { Emit } from "../domain/trace.ts";
import type { View } from "../domain/view.ts";
import type { Visit } from "../domain/visit.ts";
import { History } from "../history/history.ts";
import { openReplay } from "./replay.ts";
import { WorkspaceData } from "./workspace-data.ts";

export interface ConformanceOptions {
  /** The options of the agent's step. */
  options?: Settings;
  /** The steps that run before it, with any agents of your own. The default is `full`. */
  before?: Pick<TopologyInput, "steps" | "agents">;
  /** Trains what the agent needs, on the visits before the query. */
  fit?(past: View): Promise<Fitted[]>;
}

export interface ConformanceCheck {
  name: string;
  /** Rejects if the agent fails. */
  run(): Promise<void>;
}

const CHECKED = "checked";

/** The same agent, with a board that notes each undeclared read and each change. */
function watched(agent: Agent, faults: Set<string>): Agent {
  const declared = [...agent.needs, ...agent.uses];
  const watch = async <Result>(turn: Turn, work: (turn: Turn) => Result | Promise<Result>) => {
    const before = structuredClone(turn.board) as Record<string, unknown>;
    const get = (board: object, slot: string | symbol) => {
      if (typeof slot === "string" && !declared.includes(slot) && slot !== "toJSON") faults.add(`it reads "${slot}"`);
      return Reflect.get(board, slot);
    };
    const result = await work({ ...turn, board: new Proxy(turn.board as object, { get }) });
    for (const slot of declared.filter((one) => !agent.writes.includes(one))) {
      if (JSON.stringify(before[slot]) !== JSON.stringify(Reflect.get(turn.board, slot)))
        faults.add(`it changes "${slot}"`);
    }
    return result;
  };
  return {
    ...agent,
    gather: (turn) => watch(turn, (given) => agent.gather?.(given)),
    local: (evidence, turn) => watch(turn, (given) => agent.local(evidence, given)),
  };
}

/**
 * The checks that every agent must pass on the local engine, for any test runner. They run in a small generated city.
 *
 * @example
 * for (const { name, run } of conformanceChecks(skeptic)) test(name, run);
 */
export function conformanceChecks(agent: Agent, { options, before, fit }: ConformanceOptions = {}): ConformanceCheck[] {
  const city = [...generateCity({ residents: 6, days: 14 })].flat().sort((one, other) => one.atMs - other.atMs);
  const { user, atMs } = city[Math.floor(0.8 * city.length)]!;
  const query = { user, at: formatInstant(atMs), note: "lunch" };
  const past = city.filter((visit) => visit.atMs < atMs);
  let fitted: Promise<Fitted[]> | undefined;

  async function decide(visits: Visit[], asked: QueryInput, checked = agent): Promise<Decision | undefined> {
    fitted ??= fit?.(new History().add(past).before(Infinity));
    const { steps = [{ topology: "full" }], agents = [] } = before ?? {};
    const all = [...(steps as []), { id: CHECKED, agent: agent.name, options }];
    const topology = defineTopology({ name: "conformance", steps: all, agents: [checked, ...agents] });
    let decision: Decision | undefined;
    const onEvent: Emit = (event) => {
      if (event.type === "agent-end" && event.id === CHECKED) decision = event.decision;
    };
    const data = new WorkspaceData(new History().add(visits), undefined, await fitted);
    await openReplay(data, topology).predict(asked, { onEvent });
    return decision;
  }

  const checks: Record<string, () => Promise<unknown>> = {
    "answers an unknown user": () => decide(city, { ...query, user: "a stranger" }),
    "answers from an empty history": () => decide([], { user }),
    "answers with no time, and for new places": () => decide(past, { user, new: true }),
    async "sees no future"() {
      const moved = city.map((visit, at) => (visit.atMs < atMs ? visit : { ...visit, place: city.at(-at)!.place }));
      const expected = await decide(past, query);
      for (const visits of [city, moved]) assert.deepEqual(await decide(visits, query), expected);
    },
    async "decides in plain JSON"() {
      const decision = await decide(city, query);
      assert.ok(decision, "The agent was skipped. Give `before` the steps that write what it needs.");
      assert.deepEqual(JSON.parse(JSON.stringify(decision)), decision);
    },
    async "touches only the slots that it declares"() {
      const faults = new Set<string>();
      await decide(city, query, watched(agent, faults));
      assert.deepEqual([...faults], []);
    },
  };
  return Object.entries(checks).map(([name, check]) => ({
    name: `${agent.name} ${name}`,
    run: async () => void (await check()),
  }));
}
