import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { historyTools } from "../../agents/history-tools.ts";
import { secondOpinionPrompt } from "../../prompts/second-opinion.ts";
import { blended } from "../../src/ranker/blend.ts";
import { loadTopology } from "../../src/workspace/load-topology.ts";
import { blocksOf } from "../support/manual.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const backwards = scriptedModel((labels) => labels.toReversed());

test("the manual's first agent is the example, in under 40 lines, and follows its model", async () => {
  const example = readFileSync("examples/favourite.ts", "utf8");
  expect([example.split("\n").length < 40, blocksOf("docs/topologies.md", "ts").includes(example)]).toEqual([
    true,
    true,
  ]);
  const { whither } = await openScripted(() => '{"places": ["#8", "#2", "#1"]}');
  const { places } = await whither.preview(QUERY, { topology: await loadTopology("examples/favourite.ts") });
  expect(places[0].id).toBe((await whither.preview(QUERY, { context: { engine: "local" } })).places[7].id);
});

test("a cascade asks each model only while it is unsure, and never blends one opinion twice", async () => {
  const always = { when: { confidence: { below: 1 } } };
  const topology = await loadTopology({ name: "x", extends: "cascade", steps: { small: always, large: always } });
  const two = await openScripted(backwards, { agentModels: { large: "big" } });
  await two.whither.preview(QUERY, { topology });
  expect(two.server.requests.map(({ model }) => model)).toEqual(["scripted", "big"]);
  const one = await openScripted(backwards);
  const once = await loadTopology({ name: "y", extends: topology, without: ["large"] });
  expect((await one.whither.preview(QUERY, { topology })).places).toEqual(
    (await one.whither.preview(QUERY, { topology: once })).places,
  );
});

describe("the blend", () => {
  const shown = [0.4, 0.1, 0.1].map((probability, at) => ({ id: `p${at}`, probability }));
  const picks = [0.1, 0.8, 0.1].map((probability, at) => ({ id: `p${at}`, probability }));

  test.each([
    [0, [0.4, 0.1, 0.1]],
    [1, [0.06, 0.48, 0.06]],
    [0.5, [0.2, Math.sqrt(0.08), 0.1].map((mean) => (0.6 * mean) / (0.3 + Math.sqrt(0.08)))],
  ])("at weight %d is the geometric mean, and keeps the leaders' total", (weight, expected) => {
    expect(blended(shown, picks, weight).map(({ probability }) => probability)).toEqual(
      expected.map((one) => expect.closeTo(one, 9)),
    );
  });

  test("reads percentages, and sums above 1", () => {
    const candidates = new Map(["a", "b"].map((id) => [{ id, category: id }, { visits: [] }]));
    const { read } = secondOpinionPrompt.write({ candidates, shown: "dated", recent: [], answers: [], target: null });
    const chancesIn = (...given) =>
      read(
        JSON.stringify({ places: given.map((probability, at) => ({ number: `#${at + 1}`, probability })) }),
      ).value?.map(({ probability }) => probability);
    expect([chancesIn(60, 20), chancesIn(1, 1), chancesIn(0, 0)]).toEqual([[0.6, 0.2], [0.5, 0.5], undefined]);
  });
});

test("the history tools see no future and name nobody", async () => {
  const at = "2024-01-15T12:30Z";
  async function answers(visits) {
    const { whither } = await openScripted(undefined, {}, visits);
    const [find, near, follows] = historyTools({
      scene: whither.scenes.open(await whither.scenes.resolve({ ...QUERY, at })),
    });
    return Promise.all([find.invoke({ to: "2030-01-01", hour: 12.5 }), near.invoke({}), follows.invoke({})]);
  }
  const whole = await answers(CITY);
  expect(whole).toEqual(await answers(CITY.filter(({ atMs }) => atMs < Date.parse(at))));
  expect(whole).toEqual([
    expect.stringMatching(/2024-01-13 Sat 12:31 [^\n]*$/),
    expect.stringContaining("0.0km"),
    expect.stringMatching(/This person: "\w/),
  ]);
  expect(whole.join()).not.toContain("resident");
});
