import { onTestFinished } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scriptedModel } from "./scripted-model.ts";
import { startScriptedServer } from "./scripted-server.ts";

export const CITY = [...generateCity({ residents: 12, days: 21 })].flat().sort((one, other) => one.atMs - other.atMs);
/** A Monday lunchtime just after the city's last visit. */
export const QUERY = { user: "resident-1", at: "2024-01-22T12:30" };

/** A small generated city whose agents talk to a scripted server. Both end with the test. */
export async function openScripted(script = scriptedModel(), models = {}, visits = CITY) {
  const server = await startScriptedServer(script);
  const whither = await Whither.open({
    workspace: ":memory:",
    models: { model: "scripted", baseUrl: server.url, apiKey: "none", backoffMs: 1, ...models },
  });
  onTestFinished(() => Promise.all([server.close(), whither.close()]).then(() => {}));
  await whither.store.addVisits([visits]);
  /** The text of each request for one prompt. */
  const sent = (name) => server.requests.filter((request) => request.name === name).map(({ text }) => text);
  return { server, whither, sent };
}
