/** Runs in the page, over the data of case-browser.ts. It writes with textContent alone, so no name can become markup. */
export const CASE_SCRIPT = `
const { texts, names, cases, answers, transcripts } = JSON.parse(document.getElementById("cases-data").textContent);
const [form, body, count, more] = ["filter", "cases", "count", "more"].map((id) => document.getElementById(id));
const { first, second, show, search } = form.elements;
const titles = [...document.querySelectorAll(".cases th")];
const PAGE = 25;
const FILTERS = {
  differ: [() => "cases where they differ", (a, b) => a.rank !== b.rank || a.places[0] !== b.places[0]],
  first: [(a) => "only " + a + " is right", (a, b) => a.rank === 1 && b.rank !== 1],
  second: [(a, b) => "only " + b + " is right", (a, b) => a.rank !== 1 && b.rank === 1],
  misses: [(a) => "misses of " + a, (a) => a.rank !== 1],
  all: [() => "all cases", () => true],
};
let shown = PAGE;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// A place with no name is labelled by its id, of which the ends are enough to tell it from the others.
const shortened = (label) => texts[label].replace(/(?<=\\b[\\da-f]{6})[\\da-f]{10,}(?=[\\da-f]{4}$)/, "…");

function addAnswer(row, { rank, cause, places, percents }, transcript) {
  const cell = add(row, "td");
  add(cell, "b", rank === 1 ? "right" : (rank ? "rank " + rank : "not listed") + ", " + texts[cause], rank === 1 ? "hit" : "miss");
  const list = add(cell, "ol");
  for (const [at, label] of places.entries()) {
    add(add(list, "li", shortened(label) + " ", rank === at + 1 ? "hit" : ""), "small", percents[at] + "%");
  }
  if (!transcript) return;
  const details = add(cell, "details");
  add(details, "summary", "Transcript");
  add(details, "pre", transcript);
}

const folded = (text) => text.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase();
const searched = texts.map((text, at) => folded(text + " " + shortened(at)));

function draw() {
  const runs = (second ? [first, second] : [first]).map((select) => Number(select.value));
  const [a, b] = runs.map((run) => answers[run]);
  for (const option of show.options) option.textContent = FILTERS[option.value][0](...runs.map((run) => names[run]));
  for (const [at, run] of runs.entries()) titles[3 + at].textContent = names[run];
  const words = folded(search.value).split(/\\s+/).filter(Boolean);
  const matches = (at) => {
    const own = [cases[at], runs.map((run) => answers[run][at].places)].flat(2);
    return words.every((word) => own.some((text) => searched[text].includes(word)));
  };
  const found = [...cases.keys()].filter((at) => FILTERS[show.value][1](a[at], b?.[at]) && matches(at));
  count.textContent = found.length.toLocaleString("en-US") + " of " + cases.length.toLocaleString("en-US") + " cases";
  more.hidden = found.length <= shown;
  body.replaceChildren();
  for (const at of found.slice(0, shown)) {
    const [user, localTime, utc, previous, actual, kind, note] = cases[at];
    const row = add(body, "tr");
    const when = add(row, "td", texts[user]);
    add(when, "div", texts[localTime]);
    add(when, "div", texts[utc], "quiet");
    if (texts[note]) add(when, "q", texts[note]);
    add(row, "td", shortened(previous));
    add(add(row, "td", shortened(actual)), "div", texts[kind], "quiet");
    for (const run of runs) addAnswer(row, answers[run][at], transcripts[run][at]);
    for (const [column, cell] of [...row.cells].entries()) cell.dataset.title = titles[column].textContent;
  }
}

form.addEventListener("input", () => { shown = PAGE; draw(); });
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => { shown += 4 * PAGE; draw(); });
draw();
`;
