import { END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import type { Services } from "../agents/executor.ts";
import { writeLessons } from "../agents/lesson-writer.ts";
import { stepSchema } from "../src/domain/decisions.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import { type Prediction, predictionSchema } from "../src/domain/prediction.ts";
import type { QueryInput } from "../src/domain/query.ts";
import { formatInstant } from "../src/domain/time.ts";
import { type Visit, type VisitInput, visitInputSchema } from "../src/domain/visit.ts";
import { untraced } from "../src/tracing/untraced.ts";
import type { GraphOptions } from "./prediction-graph.ts";
import { plain, unchecked } from "./sealed.ts";
import { full } from "./topologies/full.ts";
import { TOPOLOGIES } from "./topologies/index.ts";
import type { Topology } from "./topology.ts";

export const observationSchema = z.object({
  recorded: z.boolean().describe("False if the workspace already held this visit."),
  rank: z.int().nullable().describe("Where the prediction had listed the place: 1 is a hit, null not at all."),
  prediction: predictionSchema.describe("The prediction that was judged."),
  lessons: z.array(z.object({ level: z.enum(["activity", "location"]), text: z.string() })),
  steps: z.array(stepSchema).describe("Which engine wrote each lesson."),
});
export type Observation = z.infer<typeof observationSchema>;

/** What the feedback graph needs beyond the agents' services. */
export interface FeedbackPorts {
  /** Validates a visit, settles its time and fills in a known place's details. */
  resolveVisit(input: VisitInput): Promise<Visit>;
  /** The prediction that was made for this user and time, computed if there is none. */
  predictionFor(visit: Visit, options: { topology?: Topology; signal?: AbortSignal }): Promise<Prediction>;
  /** Stores both, and says whether the visit is new. */
  record(visit: Visit, lessons: Lesson[]): Promise<boolean>;
}

/** A caller that has just made the prediction passes it, and its question, in the run's context. */
export type Judged = { query: QueryInput; prediction: Prediction };

/** The topology sets how lessons are written. Without one it is the judged prediction's, if that is a built-in. */
type Context = Partial<Judged> & { topology?: Topology };

const stateSchema = z.object({
  ...visitInputSchema.shape,
  visit: z.unknown() as z.ZodType<Visit>,
  prediction: z.unknown() as z.ZodType<Prediction>,
  lessons: z.unknown() as z.ZodType<Lesson[]>,
  steps: observationSchema.shape.steps,
  observation: observationSchema,
});

type State = z.output<typeof stateSchema>;
type Node = (state: State, config: { context?: Context; signal?: AbortSignal }) => Promise<Partial<State>>;

interface FeedbackOptions extends Pick<GraphOptions, "sealed"> {
  /** The topology of a run that names none. */
  usual?: Topology;
}

/** Learning from a miss needs the true visit, so it is a graph apart from the one that predicts. */
export function buildFeedbackGraph({ scenes, models }: Services, ports: FeedbackPorts, options: FeedbackOptions = {}) {
  const { usual, sealed } = options;
  const judge: Node = async ({ user, place, at, lat, lon, category, name }, { context, signal }) => {
    const visit = await ports.resolveVisit({ user, place, at, lat, lon, category, name });
    const { prediction: given, topology = usual } = context ?? {};
    const prediction = given ?? (await ports.predictionFor(visit, { topology, signal }));
    // Studio reuses threads, and the next visit must not inherit this one's details.
    return { visit, prediction, lat: null, lon: null, category: null, name: null };
  };
  const reflect: Node = async ({ visit, prediction }, { context, signal }) => {
    const { query = { user: visit.user, at: formatInstant(visit.atMs) }, topology = usual } = context ?? {};
    const chosen = topology ?? TOPOLOGIES.find(({ name }) => name === prediction.topology) ?? full;
    const scene = scenes.open(await scenes.resolve(query));
    return writeLessons({ scene, prediction, visit }, chosen, models, signal);
  };
  const record: Node = async ({ visit, prediction, lessons, steps }) => ({
    observation: {
      recorded: await ports.record(visit, lessons),
      rank: prediction.places.findIndex(({ id }) => id === visit.place) + 1 || null,
      prediction,
      lessons: lessons.map(({ level, text }) => ({ level, text })),
      steps,
    },
  });

  const state = sealed ? unchecked(stateSchema) : stateSchema;
  const step = (node: Node) => (sealed ? plain(node) : node);
  const input = z.object(visitInputSchema.shape);
  const graph = new StateGraph({ state, input, output: z.object({ observation: observationSchema }) })
    .addNode("judge", step(judge))
    .addNode("reflector", step(reflect))
    .addNode("record", step(record))
    .addEdge(START, "judge")
    .addEdge("judge", "reflector")
    .addEdge("reflector", "record")
    .addEdge("record", END)
    .compile({ name: "feedback", description: "Records a visit, and learns from the prediction if it missed." });
  return untraced(graph);
}

export type FeedbackGraph = ReturnType<typeof buildFeedbackGraph>;
