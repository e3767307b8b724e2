import { createHash } from "node:crypto";
import { seededRandom, shuffled } from "../../src/collections/random.ts";
import type { Script, ScriptedRequest } from "./scripted-server.ts";

/** Orders the labels on offer, such as "#1", for one request. */
export type Preference = (labels: string[], request: ScriptedRequest) => string[];

export const asListed: Preference = (labels) => labels;

/** The same prompt always gets the same order, whenever it arrives. */
export function atRandom(seed: number): Preference {
  return (labels, { text }) =>
    shuffled(labels, seededRandom(createHash("md5").update(`${seed} ${text}`).digest().readInt32BE()));
}

/** Puts first the candidate whose description starts with `truthOf(request)`, when there is one. */
export function informed(truthOf: (request: ScriptedRequest) => string | undefined): Preference {
  return (labels, request) => {
    const truth = truthOf(request);
    return labels.toSorted(
      (one, other) =>
        Number(request.text.includes(`\n${other} ${truth}`)) - Number(request.text.includes(`\n${one} ${truth}`)),
    );
  };
}

/** A model that answers every prompt of the five agents in the form asked for, after one call of each tool on offer. */
export function scriptedModel(prefer: Preference = asListed): Script {
  return (request) => {
    if (request.kind === "embedding") return "";
    const { tools, messages } = request.body as {
      tools?: { function: { name: string } }[];
      messages: { role: string }[];
    };
    if (tools && !messages.some(({ role }) => role === "tool")) {
      return { calls: tools.map((tool) => ({ name: tool.function.name, args: {} })) };
    }
    const labels = prefer(
      JSON.parse(/"enum":(\[.*?\])/.exec(JSON.stringify(request.body.response_format))?.[1] ?? "[]"),
      request,
    );
    const picks = labels.slice(0, Number(/(\d+) different/.exec(request.text)?.[1]));
    const lesson = { lesson: "Mind the hour." };
    const replies: Record<string, unknown> = {
      profile: { profile: `Habits: ${/Top places: (.{0,150})/.exec(request.text)?.[1]}` },
      intention: { rationale: "An errand.", categories: picks },
      ranking: { places: picks.map((number) => ({ number, reason: "It fits." })) },
      activity: { categories: picks },
      location: { places: picks },
      "second-opinion": { places: picks.map((number, at) => ({ number, probability: 0.6 / 3 ** at })) },
      note: {
        meaning: "An errand.",
        categories: labels.slice(0, 1),
        places: [],
        avoidCategories: [],
        avoidPlaces: [],
        somewhereNew: false,
        nearby: false,
      },
      critique: { reason: "Looked it over.", action: labels[0] },
      "activity-lesson": lesson,
      "location-lesson": lesson,
    };
    return JSON.stringify(replies[request.name]);
  };
}
