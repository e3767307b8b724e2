import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import { z } from "zod";
import { datedClock, describePlace } from "../prompts/wording.ts";
import { Tally } from "../src/collections/tally.ts";
import { distanceKm } from "../src/domain/geo.ts";
import { hoursApart, weekdayOf } from "../src/domain/time.ts";
import type { Place, Stop } from "../src/domain/view.ts";
import { counted } from "../src/domain/wording.ts";
import type { Turn } from "./agent.ts";

const LISTED = 15;
const VISITS_READ = 2000;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"] as const;
const UNKNOWN = "No such place. Give a candidate's number, such as #2, or the name of a place that they have been to.";

const placeField = z
  .string()
  .describe('A candidate\'s number, such as "#2", or the name of a place that they have been to.');

/**
 * Read-only LangChain tools over a turn's view, which ends at the query's time. None takes a user or a cutoff, and
 * other people appear only as counts.
 *
 * @example
 * await chat.ask(prompt, evidence, { tools: historyTools(turn, candidates) });
 */
export function historyTools(
  { scene, chat }: Pick<Turn, "scene" | "chat">,
  candidates: Place[] = [],
): StructuredToolInterface[] {
  const { view, query } = scene;
  const own = view.visitsBy(query.user).last(VISITS_READ);
  const last = own.at(-1)?.place;

  const find = (text: string): Place | undefined => {
    const number = /^#\s*(\d+)/.exec(text)?.[1];
    if (number) return candidates[Number(number) - 1];
    const known = [...candidates, ...own.map(({ place }) => place).reverse()];
    return known.find(({ name }) => name?.toLowerCase() === text.trim().toLowerCase()) ?? view.place(text);
  };
  const named = (place: Place) => {
    chat?.mentions?.places.add(place.id);
    return describePlace(place, candidates);
  };
  const moves = (stops: Stop[]) =>
    Tally.of(stops, ({ place }) => place)
      .top(LISTED / 3)
      .map(([place, count]) => `${named(place)} x${count}`)
      .join(", ") || "none";

  const visits = tool(
    ({ place, hour, weekday, from, to }) => {
      const wanted = place ? find(place) : undefined;
      if (place && !wanted) return UNKNOWN;
      const fits = (stop: Stop) =>
        (wanted ?? stop.place) === stop.place &&
        (hour == null || hoursApart(stop.hour, hour) <= 1) &&
        (!weekday || WEEKDAYS[weekdayOf(stop.day)] === weekday) &&
        (!from || datedClock(stop) >= from) &&
        (!to || datedClock(stop).slice(0, to.length) <= to);
      const found = own.filter(fits);
      const lines = found.slice(-LISTED).map((stop) => `${datedClock(stop)} ${named(stop.place)}`);
      return [`${found.length} of their last ${counted(own.length, "visit")} fit. The latest:`, ...lines].join("\n");
    },
    {
      name: "find_visits",
      description: "Lists this person's past visits, by place or time. Leave out what does not matter.",
      schema: z.object({
        place: placeField.nullish(),
        hour: z.number().nullish().describe("Within an hour of this local time of day, from 0 to 24."),
        weekday: z.enum(WEEKDAYS).nullish(),
        from: z.string().nullish().describe("The first date, as YYYY-MM-DD."),
        to: z.string().nullish().describe("The last date, as YYYY-MM-DD."),
      }),
    },
  );

  const near = tool(
    ({ place, lat, lon }) => {
      const centre = place ? find(place) : lat != null && lon != null ? { lat, lon } : last;
      if (!centre) return UNKNOWN;
      if (!(Math.abs(centre.lat) <= 90 && Math.abs(centre.lon) <= 180)) return "That has no known position.";
      const describe = (found: Place) =>
        `${named(found)} ${distanceKm(centre, found).toFixed(1)}km, ${counted(view.visitsTo(found).length, "visit")} by anyone`;
      return view.nearest(centre, LISTED).map(describe).join("\n") || "None.";
    },
    {
      name: "places_near",
      description: "Lists the places nearest to a place or a point; by default to where this person was last.",
      schema: z.object({ place: placeField.nullish(), lat: z.number().nullish(), lon: z.number().nullish() }),
    },
  );

  const after = tool(
    ({ place }) => {
      const from = place ? find(place) : last;
      if (!from) return UNKNOWN;
      const others = view.visitsAfter(from).last(VISITS_READ);
      return [
        `This person: ${moves(own.filter(({ previous }) => previous?.place === from))}`,
        `Other people: ${moves(others.filter(({ user }) => user !== query.user))}`,
      ].join("\n");
    },
    {
      name: "what_follows",
      description: "Counts where people went straight after a place; by default after this person's last.",
      schema: z.object({ place: placeField.nullish() }),
    },
  );

  return [visits, near, after];
}
