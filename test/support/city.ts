import { afterAll } from "vitest";
import { Whither } from "../../src/workspace/whither.ts";
import { CITY } from "./scripted-city.ts";

const opened = [];
afterAll(() => Promise.all(opened.map((whither) => whither.close())));

/** The small generated city with no model, open until the file's tests end. */
export async function openCity(options = {}) {
  const whither = await Whither.open({ workspace: ":memory:", ...options });
  await whither.store.addVisits([CITY]);
  opened.push(whither);
  return whither;
}

export async function eventsOf(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

export const withoutId = ({ id: _, ...rest }) => rest;
