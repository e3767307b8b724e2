import { describe, expect, test } from "vitest";
import { formatInstant, MINUTE_MS } from "../../src/domain/time.ts";
import { answerOf, questionOf } from "../../src/eval/cases.ts";
import { prepareRun } from "../../src/eval/prepared-run.ts";
import { scratchPaths } from "../support/scratch.ts";
import { CITY, writeVisits } from "./city.ts";

const path = scratchPaths();
const lasting = (minutes: number) => CITY.map((visit) => ({ ...visit, untilMs: visit.atMs + minutes * MINUTE_MS }));

async function asked(visits, settings = {}) {
  const run = await prepareRun({ files: [writeVisits(path("visits.csv"), visits)], ...settings });
  const questions = run.cases.map((item) => questionOf(item, run.settings, run.study.frozenAtMs));
  return { ...run, questions };
}

describe("the ends of stays", () => {
  test("with the time hidden, the question is asked at the moment of leaving", async () => {
    const { cases, questions } = await asked(lasting(1), { time: "hidden" });
    expect(questions.map(({ asOf }) => asOf)).toEqual(
      cases.map(({ previous }) => formatInstant(previous!.atMs + MINUTE_MS)),
    );
  });

  test.each(["given", "hidden"])("with the time %s, no question or answer holds a later end", async (time) => {
    const { cases, questions } = await asked(lasting(200), { time, history: "frozen" });
    const ends = questions.flatMap(({ recent = [] }, at) =>
      recent.map(({ until }) => (until ? Date.parse(until) <= cases[at]!.target.atMs : "open")),
    );
    expect(new Set(ends)).toEqual(new Set([true, "open"]));
    expect(cases.map(answerOf).filter(({ until }) => until)).toEqual([]);
  });

  test("training knows no end that comes after it", async () => {
    const { study } = await asked(lasting(200), { split: "val" });
    const ends = study.training.map(({ untilMs }) => (untilMs ? untilMs < study.frozenAtMs : "open"));
    expect(new Set(ends)).toEqual(new Set([true, "open"]));
  });
});

describe("notes", () => {
  const noted = CITY.map((visit, at) => ({ ...visit, note: at % 2 ? `errand ${at}` : "" }));

  test("a column is no note unless it is named as one", async () => {
    expect((await asked(noted)).questions.filter(({ note }) => note)).toEqual([]);
  });

  test("each case is asked, and then observed, with its own visit's note and no other", async () => {
    const { cases, questions } = await asked(noted, { reading: { columns: { note: "note" } }, history: "frozen" });
    const own = noted.slice(-cases.length).map(({ note }) => (note ? [note] : null));
    expect(questions.map((question) => JSON.stringify(question).match(/errand \d+/g))).toEqual(own);
    expect(cases.map((item) => answerOf(item).note)).toEqual(own.map((notes) => notes?.[0]));
  });
});
