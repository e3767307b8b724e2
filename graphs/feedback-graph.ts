import { END, type LangGraphRunnableConfig, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import { executeLearning, namesOf, type Services } from "../agents/executor.ts";
import { type Settings, settingsOf } from "../agents/settings.ts";
import { picked } from "../src/collections/records.ts";
import { recalledLessonSchema, stepSchema } from "../src/domain/decisions.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import { type Prediction, predictionSchema } from "../src/domain/prediction.ts";
import type { Query, QueryInput } from "../src/domain/query.ts";
import { type Visit, type VisitInput, visitInputSchema } from "../src/domain/visit.ts";
import { allOf } from "../src/runtime/all-of.ts";
import { traceOnRequest } from "../src/tracing/on-request.ts";
import { findAgent, ownAgentsOf } from "./steps.ts";
import type { Topology } from "./topology.ts";

export const observationSchema = z.object({
  recorded: z.boolean().describe("False if the workspace already held this visit."),
  rank: z.int().nullable().describe("Where the prediction had listed the place: 1 is a hit, null not at all."),
  prediction: predictionSchema.describe("The prediction that was judged."),
  lessons: z.array(z.object({ id: z.string(), level: recalledLessonSchema.shape.level, text: z.string() })),
  steps: z.array(stepSchema).describe("Which engine wrote the lessons."),
});
export type Observation = z.infer<typeof observationSchema>;

/** A prediction to judge. Its question can be left out if it is a stored run's. */
export interface Judged {
  prediction: Prediction;
  query?: QueryInput | undefined;
}

export interface FeedbackContext {
  judged?: Judged | undefined;
  /** Makes the prediction if none was made with it. Its own agents are known to learn only if it is given. */
  topology?: Topology | undefined;
}

type Config = LangGraphRunnableConfig & { context?: FeedbackContext };

/** What the feedback graph needs beyond the agents' services. */
export interface FeedbackPorts {
  /** Validates a visit, settles its time and fills in a known place's details. */
  resolveVisit(input: VisitInput): Promise<Visit>;
  /** The prediction to judge, with its question: the one given, the one made for this visit, or else a new one. */
  predictionFor(
    visit: Visit,
    note: string | undefined,
    config: Config,
  ): Promise<{ prediction: Prediction; query: Query }>;
  /** Stores both, and says whether the visit is new. */
  record(visit: Visit, lessons: Lesson[]): Promise<boolean>;
}

const stateSchema = z.object({
  ...visitInputSchema.shape,
  visit: z.unknown() as z.ZodType<Visit>,
  query: z.unknown() as z.ZodType<Query>,
  prediction: z.unknown() as z.ZodType<Prediction>,
  lessons: z.unknown() as z.ZodType<Lesson[]>,
  steps: observationSchema.shape.steps,
  observation: observationSchema,
});

type State = z.output<typeof stateSchema>;
type Node = (state: State, config: Config) => Promise<Partial<State>>;

const FIELDS = Object.keys(visitInputSchema.shape);
/** Studio reuses threads, and the next visit must not inherit this one's details. */
const NO_DETAILS = Object.fromEntries(
  FIELDS.filter((field) => !["user", "place", "at"].includes(field)).map((field) => [field, null]),
);

/** The agents that took part in a prediction and learn, each once, with the settings that it had then. */
function learnersOf({ steps, edited }: Prediction, topology: Topology | undefined) {
  const own = topology ? ownAgentsOf(topology) : [];
  const latest = new Map(edited ? [] : steps.map((step) => [step.agent, step]));
  return [...latest.values()].flatMap((step) => {
    const agent = findAgent(own, step.agent);
    if (!agent?.learn) return [];
    const name = { id: step.id, agent: step.agent, ...(step.path && { path: step.path }) };
    const { engine, ...options }: Settings = step.learnsWith ?? {};
    return {
      learn: agent.learn,
      name,
      settings: settingsOf(agent, namesOf(name), { topology: { engine }, step: options }),
    };
  });
}

/** Learning from a miss needs the true visit, so it is a graph apart from the one that predicts. */
export function buildFeedbackGraph(services: Services, ports: FeedbackPorts) {
  const judge: Node = async (state, config) => {
    const visit = await ports.resolveVisit(picked(state, FIELDS) as VisitInput);
    return { visit, ...(await ports.predictionFor(visit, state.note ?? undefined, config)), ...NO_DETAILS };
  };
  const reflect: Node = async ({ visit, prediction, query }, config) => {
    // A lesson is known from its visit on, so it may rest on nothing later.
    const scene = services.scenes.open(query.cutoffMs > visit.atMs ? { ...query, cutoffMs: visit.atMs } : query);
    const learned = await allOf(
      learnersOf(prediction, config.context?.topology).map(({ learn, name, settings }) =>
        executeLearning(learn, { prediction, visit }, { name, settings, scene, services, config, emit: config.writer }),
      ),
    );
    const taught = learned.filter(({ lessons }) => lessons.length > 0);
    return { lessons: taught.flatMap(({ lessons }) => lessons), steps: taught.map(({ step }) => step) };
  };
  const record: Node = async ({ visit, prediction, lessons, steps }) => ({
    observation: {
      recorded: await ports.record(visit, lessons),
      rank: prediction.places.findIndex(({ id }) => id === visit.place) + 1 || null,
      prediction,
      lessons: lessons.map(({ id, level, text }) => ({ id, level, text })),
      steps,
    },
  });

  const input = z.object(visitInputSchema.shape);
  const graph = new StateGraph({ state: stateSchema, input, output: z.object({ observation: observationSchema }) })
    .addNode("judge", judge)
    .addNode("reflector", reflect)
    .addNode("record", record)
    .addEdge(START, "judge")
    .addEdge("judge", "reflector")
    .addEdge("reflector", "record")
    .addEdge("record", END)
    .compile({ name: "feedback", description: "Records a visit, and learns from the prediction if it missed." });
  return traceOnRequest(graph, services.tracing);
}

export type FeedbackGraph = ReturnType<typeof buildFeedbackGraph>;
