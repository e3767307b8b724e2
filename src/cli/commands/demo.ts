import { full } from "../../../graphs/topologies/full.ts";
import { defineTopology } from "../../../graphs/topology.ts";
import { labelOf, type Prediction } from "../../core/prediction.ts";
import { formatPercent } from "../../core/wording.ts";
import { DEMO_QUERY, openDemo } from "../../engine/demo.ts";
import { predictionFrom } from "../../engine/runs.ts";
import type { Whither } from "../../engine/whither.ts";
import { describeObservation, describePrediction } from "../describe.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withTraceView } from "../trace-view.ts";

const NEXT_DAY = "2024-02-27T12:30";
const SHOWN = 4;
const withoutLessons = defineTopology({ ...full, name: "full-without-lessons", memory: { lessons: 0 } });

/** A prediction, a miss, and the same question a day later. The miss is staged; everything else is computed. */
async function tour(whither: Whither, say: (text: string) => void, traced: boolean) {
  const { user } = DEMO_QUERY;
  const predict = async (at: string) => {
    const events = whither.stream({ user, at, top: SHOWN });
    const prediction = await predictionFrom(traced ? withTraceView(events) : events);
    say(`\n${describePrediction(prediction)}`);
    return prediction;
  };

  say("This is a generated city: its residents and places are made up, and it shows nothing about accuracy.");
  say(`\n1. Where does ${user} go at lunchtime?\n`);
  const before = await predict(DEMO_QUERY.at);

  const actual = before.places.find(({ category }) => category !== before.places[0]!.category) ?? before.places.at(-1)!;
  say(`\n2. Suppose that they go to ${labelOf(actual)} instead.\n`);
  const observation = await whither.observe({ ...DEMO_QUERY, place: actual.id });
  say(describeObservation(observation));

  say("\n3. The same question a day later.\n");
  const after = await predict(NEXT_DAY);
  const unaided = await whither.preview({ user, at: NEXT_DAY, top: 100 }, { topology: withoutLessons });
  const aided = await whither.preview({ user, at: NEXT_DAY, top: 100 });
  const chance = ({ places }: Prediction) => places.find(({ id }) => id === actual.id)?.probability ?? 0;
  const effect = {
    place: actual.id,
    before: chance(before),
    withoutLessons: chance(unaided),
    withLessons: chance(aided),
  };
  const exactly = (probability: number) => `${(100 * probability).toFixed(1)}%`;
  say(
    `\n${labelOf(actual)} had ${formatPercent(effect.before)} before the miss. Now it has ${exactly(effect.withoutLessons)} from the visits alone, and ${exactly(effect.withLessons)} with the lessons.`,
  );
  say("\nNext: whither import YOUR-VISITS.csv, then whither predict --user ID --trace");
  return { data: "generated", before, observation, after, effect };
}

export const command = defineCommand("demo", "watch the agents predict, miss and learn in a generated city").action(
  async (options: CommonOptions) => {
    const whither = await openDemo();
    const say = (text: string) => options.json || printResult(options, text, String);
    const result = await tour(whither, say, !options.json);
    if (options.json) printResult(options, result, String);
    await whither.close();
  },
);
