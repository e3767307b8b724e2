import { getOrCreate } from "../../collections/tally.ts";
import { missCause } from "../metrics.ts";
import type { RunLog } from "../run-log.ts";
import { html, Markup } from "./markup.ts";

/** Runs in the page. It writes with textContent alone, so no name can become markup. */
export const SCRIPT = `
const { texts, cases, answers } = JSON.parse(document.getElementById("cases-data").textContent);
const [form, body, count, more] = ["filter", "cases", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 25;
const TESTS = {
  differ: (a, b) => a[0] !== b[0] || a[2] !== b[2],
  first: (a, b) => a[0] === 1 && b[0] !== 1,
  second: (a, b) => a[0] !== 1 && b[0] === 1,
};
let shown = PAGE;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addAnswer(row, [rank, cause, ...listed]) {
  const cell = add(row, "td");
  add(cell, "b", rank === 1 ? "right" : (rank ? "rank " + rank : "not listed") + ", " + texts[cause], rank === 1 ? "hit" : "miss");
  const list = add(cell, "ol");
  for (let at = 0; at < listed.length; at += 2) {
    add(add(list, "li", texts[listed[at]] + " ", rank === at / 2 + 1 ? "hit" : ""), "small", listed[at + 1] + "%");
  }
}

function draw() {
  const { first, second, show, search } = form.elements;
  const [a, b] = [answers[first.value], answers[second.value]];
  const wanted = search.value.trim().toLowerCase();
  const matches = (item) => item.some((text) => texts[text].toLowerCase().includes(wanted));
  const found = [...cases.keys()].filter((at) => TESTS[show.value](a[at], b[at]) && matches(cases[at]));
  count.textContent = found.length.toLocaleString("en-US") + " of " + cases.length.toLocaleString("en-US") + " cases";
  more.hidden = found.length <= shown;
  body.replaceChildren();
  for (const at of found.slice(0, shown)) {
    const [user, time, previous, actual, kind] = cases[at].map((text) => texts[text]);
    const row = add(body, "tr");
    add(add(row, "td", user), "div", time, "quiet");
    add(row, "td", previous);
    add(add(row, "td", actual), "div", kind, "quiet");
    addAnswer(row, a[at]);
    addAnswer(row, b[at]);
  }
}

form.addEventListener("input", () => { shown = PAGE; draw(); });
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => { shown += 4 * PAGE; draw(); });
draw();
`;

/** Texts repeat from case to case, so the page holds each once and refers to it by position. */
function dataOf(logs: RunLog[]): Markup {
  const texts = new Map<string, number>();
  const refer = (text: string) => getOrCreate(texts, text, () => texts.size);
  // A place with no name is labelled by its id, of which the ends are enough to tell it from the others.
  const short = (label: string) => label.replace(/(?<=\b[\da-f]{6})[\da-f]{10,}(?=[\da-f]{4}$)/, "…");
  const cases = logs[0]!.lines.map(({ user, at, labels, revisit }) =>
    [
      user,
      at.slice(0, 16).replace("T", " "),
      short(labels.previous ?? ""),
      short(labels.actual),
      revisit ? "revisit" : "first visit",
    ].map(refer),
  );
  const answers = logs.map(({ lines }) =>
    lines.map((line) => [
      line.rank ?? 0,
      refer(line.error ?? missCause(line) ?? ""),
      ...line.labels.places.flatMap((label, at) => [
        refer(short(label)),
        Math.round(line.places[at]!.probability * 100),
      ]),
    ]),
  );
  return new Markup(JSON.stringify({ texts: [...texts.keys()], cases, answers }).replaceAll("<", "\\u003c"));
}

export function caseBrowser(names: string[], logs: RunLog[]): Markup {
  const options = (chosen: number) =>
    names.map((name, run) => html`<option value="${run}" ${run === chosen && "selected"}>${name}</option>`);
  return html`<h2>Cases where two runs differ</h2>
    <form id="filter">
      <label>Run A <select name="first">${options(0)}</select></label>
      <label>Run B <select name="second">${options(1)}</select></label>
      <label>Show <select name="show">
        <option value="differ">another first place or rank</option>
        <option value="first">only A is right</option>
        <option value="second">only B is right</option>
      </select></label>
      <label>Find <input name="search" type="search" placeholder="user, time or place"></label>
      <output id="count"></output>
    </form>
    <div class="scroll"><table class="cases">
      <thead><tr><th>User and time (UTC)</th><th>Last place</th><th>Went to</th><th>Run A</th><th>Run B</th></tr></thead>
      <tbody id="cases"></tbody>
    </table></div>
    <button id="more" type="button">Show more</button>
    <script id="cases-data" type="application/json">${dataOf(logs)}</script>
    <script>${new Markup(SCRIPT)}</script>`;
}
