import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { namesOf } from "../agents/executor.ts";
import { AGENTS } from "../agents/index.ts";
import { CHOICE_NAMES, choicesSchema, settingsOf } from "../agents/settings.ts";
import { DEFAULT_OPTIONS, optionsSchemaWith, promptsSchemaOf } from "./options.ts";
import { DECISION_SLOTS, stateSchema } from "./state.ts";
import { agentStepsIn, type Step } from "./steps.ts";
import { structureSchema, type Topology } from "./topology-schema.ts";

/** What is wrong with the declarations of a topology's own agents. */
export function* agentFaults(own: Agent[]): Generator<string> {
  const known = ["notes", ...Object.keys(DECISION_SLOTS), ...own.flatMap(({ slots }) => Object.keys(slots))];
  for (const { name, needs, uses, writes, slots, options, sharesOptions } of own) {
    const used = [...[...needs, ...uses].filter((slot) => slot !== "ballots"), ...writes];
    for (const slot of used.filter((one) => !known.includes(one))) {
      yield `"${name}" names the slot "${slot}", which no agent declares in "slots"`;
    }
    const fields = Object.keys(options.shape);
    const isGrouped = !sharesOptions && fields.length > 0;
    const taken = [
      ...Object.keys(slots).filter((slot) => Object.hasOwn(stateSchema.shape, slot)),
      ...fields.filter((field) => CHOICE_NAMES.includes(field)),
      ...(isGrouped && (name in DEFAULT_OPTIONS || name in structureSchema.shape) ? [name] : []),
    ];
    for (const word of taken) yield `"${name}" cannot use the name "${word}" for a slot or for options: it is taken`;
  }
}

function stepOptionsSchema(step: Step, own: Agent[]): z.ZodType {
  if (!("agent" in step)) return optionsSchemaWith(own);
  const flat = Object.keys(step.agent.options.shape).map((name) => [name, z.unknown().optional()]);
  const prompts = promptsSchemaOf([step.agent]).optional();
  return z.strictObject({ ...Object.fromEntries(flat), ...choicesSchema.shape, prompts });
}

/** What is wrong with the options that a topology gives its steps. Values that an agent refuses throw. */
export function* settingFaults(topology: Topology, steps: Step[], own: Agent[]): Generator<string> {
  for (const step of steps.filter(({ layers }) => Object.keys(layers.step ?? {}).length > 0)) {
    for (const { path, message } of stepOptionsSchema(step, own).safeParse(step.layers.step).error?.issues ?? []) {
      yield `the options of "${step.id}": ${[path.join("."), message].filter(Boolean).join(": ")}`;
    }
  }
  const ids = steps.map(({ id }) => id);
  const agentSteps = agentStepsIn(steps);
  for (const { agent, name, layers } of agentSteps) {
    const { options } = settingsOf(agent, namesOf(name), layers);
    for (const fault of (!name.path && agent.faultsIn?.(options, ids)) || []) yield `"${name.id}": ${fault}`;
  }
  if (topology.graph) return;
  const known = new Set([
    ...[...own, ...AGENTS].map(({ name }) => name),
    ...agentSteps.flatMap(({ name }) => namesOf(name)),
  ]);
  for (const table of ["engines", "models"] as const) {
    for (const name of Object.keys(topology[table]).filter((one) => !known.has(one))) {
      yield `"${table}" names "${name}", which is neither an agent nor a step`;
    }
  }
}
