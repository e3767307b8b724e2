import { Option } from "commander";
import { labelOf, type Prediction } from "../../domain/prediction.ts";
import { formatInstant } from "../../domain/time.ts";
import { formatPercent } from "../../domain/wording.ts";
import { DEMO_QUERY, openDemo } from "../../workspace/demo.ts";
import { predictionFrom } from "../../workspace/runs.ts";
import type { Whither } from "../../workspace/whither.ts";
import { describeObservation, describePrediction } from "../describe.ts";
import { type CommonOptions, defineCommand, wholeNumber } from "../options.ts";
import { printResult } from "../output.ts";
import { withTraceView } from "../trace-view.ts";

interface Options extends CommonOptions {
  serve?: boolean;
  port?: number;
}

/** The page opens inside the city's history, so that there is a real visit to reveal. */
const DEMO_PAGE = {
  example: { user: DEMO_QUERY.user, at: "2024-02-22T08:01" },
  caption: "A generated city: its residents and places are made up",
};
const WEEK_OF_VISITS = 28;
const NEXT_DAY = "2024-02-27T12:30";
const SHOWN = 4;
const NOTES = ["Water Gertrude", "water gertrude again!"] as const;

/** A note that is missed, learned and then understood. The visit is staged; everything else is computed. */
async function tour(whither: Whither, say: (text: string) => void, traced: boolean) {
  const { user } = DEMO_QUERY;
  const predict = async (at: string, note: string) => {
    const events = whither.stream({ user, at, note, top: SHOWN });
    const prediction = await predictionFrom(traced ? withTraceView(events) : events);
    say(`\n${describePrediction(prediction)}`);
    return prediction;
  };

  say("This is a generated city: its residents and places are made up, and it shows nothing about accuracy.");
  say(`\n1. At lunchtime ${user} writes "${NOTES[0]}". Where do they go?\n`);
  const before = await predict(DEMO_QUERY.at, NOTES[0]);

  const home = (await whither.scenes.whole())
    .visitsBy(user)
    .last(WEEK_OF_VISITS)
    .findLast(({ place }) => place.category === "Home")!.place;
  say(`\n2. Gertrude is a fern, so they go to ${labelOf(home)}.\n`);
  const observation = await whither.observe({ ...DEMO_QUERY, place: home.id });
  say(describeObservation(observation));

  say(`\n3. A day later they write "${NOTES[1]}"\n`);
  const after = await predict(NEXT_DAY, NOTES[1]);
  const unaided = await whither.preview(
    { user, at: NEXT_DAY, note: NOTES[1], top: 100 },
    { context: { memory: { lessons: 0 } } },
  );
  const chance = ({ places }: Prediction) => places.find(({ id }) => id === home.id)?.probability ?? 0;
  const effect = { place: home.id, withoutLessons: chance(unaided), withLessons: chance(after) };
  say(
    `\n${labelOf(home)} has ${formatPercent(effect.withoutLessons)} from the visits alone, and ${formatPercent(effect.withLessons)} with the lesson.`,
  );
  say("\nNext: whither import YOUR-VISITS.csv, then whither predict --user ID --note TEXT --trace");
  return { data: "generated", before, observation, after, effect };
}

/** Gives the example's agents some real lessons to recall. */
async function learnFromLastWeek(whither: Whither): Promise<void> {
  const { view } = whither.scenes.open(await whither.scenes.resolve(DEMO_PAGE.example));
  for (const { user, place, atMs } of view.visitsBy(DEMO_PAGE.example.user).last(WEEK_OF_VISITS)) {
    await whither.observe({ user, place: place.id, at: formatInstant(atMs) });
  }
}

async function servePage(whither: Whither, { port, json }: Options): Promise<void> {
  // The server's packages take a while to load, and the tour needs none of them.
  const { serveUntilStopped } = await import("../serving.ts");
  await learnFromLastWeek(whither);
  await serveUntilStopped(whither, { port, json, token: false, page: DEMO_PAGE });
}

export const command = defineCommand("demo", "watch the agents predict, miss and learn in a generated city")
  .option("--serve", "show it on a map, in a browser")
  .addOption(
    new Option("--port <n>", "the port for --serve; 0 takes a free one")
      .argParser(wholeNumber(0))
      .implies({ serve: true }),
  )
  .action(async (options: Options) => {
    const whither = await openDemo();
    if (options.serve) await servePage(whither, options);
    else {
      const say = (text: string) => options.json || printResult(options, text, String);
      const result = await tour(whither, say, !options.json);
      if (options.json) printResult(options, result, String);
    }
    await whither.close();
  });
