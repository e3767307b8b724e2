import { z } from "zod";
import type { Slot } from "../src/domain/blackboard.ts";
import type { Scenes } from "../src/domain/scene.ts";
import type { State } from "./state.ts";

interface Signal {
  /** The slot that it is read from. */
  slot?: Slot;
  of(state: State, scenes: Scenes): number | undefined;
}

const probabilityAt = ({ ranking }: State, rank: number) => ranking?.places[rank]?.probability ?? 0;

const SIGNALS = {
  confidence: { slot: "ranking", of: (state) => probabilityAt(state, 0) },
  margin: { slot: "ranking", of: (state) => probabilityAt(state, 0) - probabilityAt(state, 1) },
  historyLength: { of: ({ query }, scenes) => scenes.open(query).view.visitsBy(query.user).length },
  newPlaceProbability: { slot: "intent", of: ({ intent }) => intent?.newPlaceProbability },
  hasNote: { of: ({ query }) => Number(Boolean(query.note)) },
} satisfies Record<string, Signal>;
type SignalName = keyof typeof SIGNALS;

const isFilled = (record: object) => Object.keys(record).length > 0;
const boundsSchema = z
  .strictObject({ below: z.number().optional(), above: z.number().optional() })
  .refine(isFilled, 'expected "below" or "above"');
type Bounds = z.output<typeof boundsSchema>;

export const boundedSignalsSchema = z
  .strictObject({
    ...(Object.fromEntries(Object.keys(SIGNALS).map((name) => [name, boundsSchema.optional()])) as Record<
      SignalName,
      z.ZodOptional<typeof boundsSchema>
    >),
    hasNote: z.union([z.boolean(), boundsSchema]).optional(),
  })
  .refine(isFilled, `expected one of ${Object.keys(SIGNALS).join(", ")}`);

/** Bounds on named signals, all of which must hold, or any function of the state. */
export type Condition = z.output<typeof boundedSignalsSchema> | ((state: State) => unknown);

const entriesOf = (when: Condition) => Object.entries(when) as [SignalName, Bounds | boolean][];

export async function holds(when: Condition, state: State, scenes: Scenes): Promise<boolean> {
  if (typeof when === "function") return Boolean(await when(state));
  return entriesOf(when).every(([name, wanted]) => {
    const value = (SIGNALS[name] as Signal).of(state, scenes) ?? Number.NaN;
    if (typeof wanted === "boolean") return Boolean(value) === wanted;
    return value < (wanted.below ?? Infinity) && value > (wanted.above ?? -Infinity);
  });
}

/** The slots that a condition reads, as far as can be told. */
export function slotsReadBy(when: Condition | undefined): Slot[] {
  return when === undefined ? [] : entriesOf(when).flatMap(([name]) => (SIGNALS[name] as Signal).slot ?? []);
}

/** "confidence below 0.4". */
export function describeCondition(when: Condition): string {
  if (typeof when === "function") return when.name === "when" || !when.name ? "its condition" : when.name;
  const parts = entriesOf(when).flatMap(([name, wanted]) =>
    typeof wanted === "boolean"
      ? `${wanted ? "" : "not "}${name}`
      : Object.entries(wanted).map(([side, bound]) => `${name} ${side} ${bound}`),
  );
  return parts.join(" and ");
}
