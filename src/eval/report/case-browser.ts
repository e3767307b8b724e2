import { html, raw } from "hono/html";
import { getOrCreate } from "../../collections/tally.ts";
import { formatInstant, localDay, MINUTE_MS, WEEKDAYS, weekdayOf } from "../../domain/time.ts";
import type { Transcript } from "../../domain/transcript.ts";
import type { CaseLine } from "../case-line.ts";
import { DEPTH } from "../cases.ts";
import { missCause } from "../metrics.ts";
import type { RunLog } from "../run-log.ts";
import { glossary, type Markup } from "./layout.ts";

const LABELS = {
  right: "The run put the actual place first.",
  "rank 4": "It put the actual place fourth. The cause of the miss follows, as under “Why it missed”.",
  "not listed": `The actual place was not among its first ${DEPTH}.`,
  "1. Café 40%": "Its three likeliest places, with the probability that it gave each. The actual one is green.",
  revisit: "The user had been to the actual place before; otherwise it is a first visit.",
};

const toMinute = (instant: string) => instant.slice(0, 16).replace("T", " ");

function localTimeOf({ at, offsetMin }: CaseLine): string {
  if (offsetMin === undefined) return "";
  const atMs = Date.parse(at);
  const weekday = WEEKDAYS[weekdayOf(localDay({ atMs, offsetMin }))]!.slice(0, 3);
  return `${weekday} ${toMinute(formatInstant(atMs + offsetMin * MINUTE_MS))} local`;
}

export type TranscriptText = (transcript: Transcript) => string;

/** More would make a page that a browser cannot open. */
const MOST_TRANSCRIPT_CHARACTERS = 50_000_000;

/** By run and case, for as many of the first cases as a page has room for. */
function transcriptsOf(logs: RunLog[], describe: TranscriptText) {
  const transcripts: (string | undefined)[][] = logs.map(() => []);
  let room = MOST_TRANSCRIPT_CHARACTERS;
  for (let at = 0; at < logs[0]!.lines.length && room > 0; at++) {
    for (const [run, { lines }] of logs.entries()) {
      const { transcript } = lines[at]!;
      if (!transcript) continue;
      transcripts[run]![at] = describe(transcript);
      room -= transcripts[run]![at]!.length;
    }
  }
  return { transcripts, isCut: room <= 0 };
}

/** Texts repeat from case to case, so the page holds each once and refers to it by position. */
function dataOf(names: string[], logs: RunLog[], transcripts: (string | undefined)[][]): string {
  const texts = new Map<string, number>();
  const refer = (text: string | null | undefined) => getOrCreate(texts, text ?? "", () => texts.size);
  const cases = logs[0]!.lines.map((line) => {
    const { user, at, labels, revisit, previous, actual, category, note } = line;
    const shown = [user, localTimeOf(line), `${toMinute(at)} UTC`, labels.previous, labels.actual];
    return [...shown, revisit ? "revisit" : "first visit", note, previous, actual, category].map(refer);
  });
  const answers = logs.map(({ lines }) =>
    lines.map((line) => ({
      rank: line.rank,
      cause: refer(line.error ?? missCause(line)),
      places: line.labels.places.map(refer),
      percents: line.labels.places.map((_, at) => Math.round(line.places[at]!.probability * 100)),
    })),
  );
  return JSON.stringify({ texts: [...texts.keys()], names, cases, answers, transcripts }).replaceAll("<", "\\u003c");
}

/** The script words the filters and the runs' columns, since they hold the names of the runs chosen. */
export function caseBrowser(names: string[], logs: RunLog[], describe: TranscriptText): Markup {
  const { transcripts, isCut } = transcriptsOf(logs, describe);
  const isPair = logs.length > 1;
  const options = (chosen: number) =>
    names.map((name, run) => html`<option value="${run}" ${run === chosen && "selected"}>${name}</option>`);
  const filters = [...(isPair ? ["differ", "first", "second"] : []), "all", "misses"];
  return html`<h2>Cases</h2>${glossary(LABELS)}
    ${isCut && html`<p>The later cases' transcripts did not fit this page. The run logs hold them all.</p>`}
    <form id="filter">
      <label>Run <select name="first">${options(0)}</select></label>
      ${isPair && html`<label>Against <select name="second">${options(1)}</select></label>`}
      <label>Show <select name="show">${filters.map((filter) => html`<option value="${filter}"></option>`)}</select></label>
      <label>Find <input name="search" type="search" placeholder="user, date, place, category or id"></label>
    </form>
    <output id="count"></output>
    <table class="cases">
      <thead><tr><th>User and time</th><th>Last place</th><th>Went to</th><th></th>${isPair && html`<th></th>`}</tr></thead>
      <tbody id="cases"></tbody>
    </table>
    <button id="more" type="button">Show more</button>
    <script id="cases-data" type="application/json">${raw(dataOf(names, logs, transcripts))}</script>`;
}
