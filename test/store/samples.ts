import { onTestFinished } from "vitest";
import { openStore } from "../../src/store/open.ts";

export async function opened(location, options = {}) {
  const store = await openStore(location, options);
  onTestFinished(() => store.close());
  return store;
}

export function visit(user, place, atMs, more = {}) {
  return {
    user,
    place,
    atMs,
    offsetMin: -300,
    lat: null,
    lon: null,
    category: null,
    name: null,
    trip: null,
    untilMs: null,
    ...more,
  };
}

export function lesson(id, user, more = {}) {
  const situation = { atMs: 5, knownAtMs: 5, embedder: "local", vector: [0.6, 0.8], surprise: 0.9 };
  return { id, level: "location", user, ...situation, predicted: "a", actual: "b", text: "b, not a", ...more };
}

export function prediction(id, user, more = {}) {
  return {
    id,
    user,
    atMs: 1000,
    topology: "full",
    createdMs: 1,
    madeBy: null,
    edited: false,
    result: { id, user, places: [] },
    ...more,
  };
}

export async function allVisits(store) {
  const visits = [];
  for await (const page of store.visits({ after: 0, upTo: (await store.revision()).visits })) visits.push(page);
  return visits.flat();
}
