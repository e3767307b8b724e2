import { z } from "zod";
import { parseInput, WhitherError } from "../domain/errors.ts";
import { MAX_TOP, queryInputSchema } from "../domain/query.ts";
import { formatInstant, visitTimeSchema } from "../domain/time.ts";
import type { Place, View } from "../domain/view.ts";
import { idSchema, visitInputSchema } from "../domain/visit.ts";
import { forecastInputSchema } from "../forecast/schemas.ts";
import { type FoundPlace, findPlaces, placeSearchSchema } from "../workspace/listings/places.ts";
import type { RunOptions } from "../workspace/runs.ts";
import type { Whither } from "../workspace/whither.ts";

export interface AssistantOptions extends Pick<RunOptions, "topology"> {
  /** The one person whom the tools are about. No tool takes a user. */
  user: string;
  /** Adds the tool that records a visit. */
  allowWrites?: boolean;
}

/** A tool as both MCP and LangChain need it. */
export interface AssistantTool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  schema: Schema;
  writes?: boolean;
  run(input: z.output<Schema>, signal?: AbortSignal): Promise<Record<string, unknown>>;
}

const defineTool = <Schema extends z.ZodObject>(tool: AssistantTool<Schema>): AssistantTool => tool;

const DEFAULT_TOP = 5;
const VISITS_READ = 200;

/** A place that only one other person goes to may be their home, and is not this user's to look up. */
function isKnownToMany(view: View, place: Place): boolean {
  return (
    new Set(
      view
        .visitsTo(place)
        .last(VISITS_READ)
        .map(({ user }) => user),
    ).size > 1
  );
}

/** What an assistant can do for one user. */
export function assistantTools(whither: Whither, options: AssistantOptions): AssistantTool[] {
  const { topology, allowWrites } = options;
  const user = parseInput(idSchema, options.user, "The user");
  const { user: _, ...visitFields } = visitInputSchema.shape;
  const tools = [
    defineTool({
      name: "predict",
      description:
        "Ranks the places that the user may go to next, with probabilities and reasons. Pass on what they said of their plans as the note.",
      schema: queryInputSchema.pick({ at: true, note: true, new: true }).extend({
        top: z.int().min(1).max(MAX_TOP).default(DEFAULT_TOP).describe("How many places to return."),
      }),
      async run(query, signal) {
        const prediction = await whither.predict({ ...query, user }, { topology, signal });
        const { id, at, offsetMin, intention, places, elsewhereProbability, notices } = prediction;
        return { id, at, offsetMin, intention, places, elsewhereProbability, notices };
      },
    }),
    defineTool({
      name: "forecast",
      description: "Lists the user's likely stops over the next hours, each with its times and its real chance.",
      schema: forecastInputSchema.pick({ hours: true, events: true }).extend({
        from: visitTimeSchema.nullish().describe("The start, in ISO 8601; local time without an offset. Empty is now."),
      }),
      run: ({ from, ...span }, signal) =>
        whither.forecast({ ...span, user, from: from ?? formatInstant(Date.now()) }, { topology, signal }),
    }),
    defineTool({
      name: "find_places",
      description: "Finds places and their ids: first the user's own, by how often they went, then popular ones.",
      schema: z.strictObject({
        search: placeSearchSchema.shape.search,
        limit: z.int().min(1).max(MAX_TOP).default(10),
      }),
      async run({ search, limit }) {
        const view = await whither.scenes.whole();
        const { places } = await findPlaces(whither, { search, user, limit: MAX_TOP + limit, offset: 0 });
        const isShown = ({ id, userVisits }: FoundPlace) => userVisits || isKnownToMany(view, view.place(id)!);
        return { places: places.filter(isShown).slice(0, limit) };
      },
    }),
    defineTool({
      name: "explain_run",
      description: "Shows how a prediction came about: each agent's step, the intention, the plan and the lessons.",
      schema: z.strictObject({ id: z.string().describe("The id that `predict` gave.") }),
      async run({ id }) {
        // Another user's run gets the same answer as one that does not exist.
        if ((await whither.store.prediction(id))?.user === user) return whither.runs.prediction(id);
        throw new WhitherError("not-found", "This user has no such run.", "Give an id that `predict` returned.");
      },
    }),
    defineTool({
      name: "record_visit",
      description:
        "Stores a visit that the user has made, and learns from it. Take the place's id from `find_places` or `predict`: any other id makes a new place.",
      schema: z.strictObject(visitFields),
      writes: true,
      async run(visit, signal) {
        const { recorded, rank, lessons } = await whither.observe({ ...visit, user }, { topology, signal });
        return { recorded, rank, lessons: lessons.map(({ text }) => text) };
      },
    }),
  ];
  return tools.filter(({ writes }) => allowWrites || !writes);
}
