import type { Intention } from "../domain/decisions.ts";
import type { VisitInput } from "../domain/visit.ts";
import type { CountedPlace, PlaceBody } from "../server/schemas.ts";
import type { IntentionEdit } from "../workspace/intention-edit.ts";
import { get } from "./api.ts";
import { byId, el, fill } from "./dom.ts";
import { nameOf } from "./words.ts";

const CATEGORIES_EDITED = 6;
const SUGGESTED = 20;

/** Shows a dialog, and says whether its form was submitted. */
function submitted(id: string): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>(id);
  dialog.returnValue = "";
  dialog.querySelector<HTMLElement>(".cancel")!.onclick = () => dialog.close();
  dialog.querySelector("form")!.onsubmit = (event) => {
    event.preventDefault();
    dialog.close("submitted");
  };
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""), { once: true }),
  );
}

function slider(label: string, probability: number) {
  const input = Object.assign(document.createElement("input"), { type: "range", min: "0", max: "100" });
  const figure = el("span.figure");
  input.valueAsNumber = Math.round(probability * 100);
  input.ariaLabel = label;
  input.oninput = () => fill(figure, `${input.value}%`);
  fill(figure, `${input.value}%`);
  const start = input.value;
  // A slider that nobody moved keeps its exact value.
  const read = () => (input.value === start ? probability : input.valueAsNumber / 100);
  return { input, read, row: el("label.slider", el("span", label), input, figure) };
}

/** Lets the person reweigh the intention's categories. Undefined if they think better of it. */
export async function askForIntention({
  categories,
  newPlaceProbability,
}: Intention): Promise<IntentionEdit | undefined> {
  const sliders = new Map(
    categories
      .slice(0, CATEGORIES_EDITED)
      .map(({ category, probability }) => [category, slider(category, probability)]),
  );
  const novelty = slider("A place never visited", newPlaceProbability);
  novelty.row.classList.add("apart");
  fill(byId("intention-rows"), ...[...sliders.values()].map(({ row }) => row), novelty.row);

  const field = byId<HTMLInputElement>("category");
  const add = () => {
    const category = field.value.trim();
    if (category === "") return;
    if (!sliders.has(category)) {
      sliders.set(category, slider(category, 0.5));
      novelty.row.before(sliders.get(category)!.row);
    }
    field.value = "";
    sliders.get(category)!.input.focus();
  };
  byId("add-category").onclick = add;
  field.value = "";
  if (!(await submitted("intention-dialog"))) return undefined;
  add();

  const edited = [...sliders].map(([category, { read }]) => ({ category, probability: read() }));
  const all = [...edited, ...categories.filter(({ category }) => !sliders.has(category))];
  const total = Math.max(
    1,
    all.reduce((sum, { probability }) => sum + probability, 0),
  );
  return {
    categories: all.map(({ category, probability }) => ({ category, probability: probability / total })),
    newPlaceProbability: novelty.read(),
  };
}

/** Asks where the user really went. */
export async function askForVisit(at: string, likely: PlaceBody[]): Promise<Omit<VisitInput, "user"> | undefined> {
  const form = byId<HTMLFormElement>("visit-form");
  const field = (name: string) => form.elements.namedItem(name) as HTMLInputElement;
  const search = async (text: string) =>
    (await get<{ places: CountedPlace[] }>("v1/places", { search: text, limit: SUGGESTED })).places;
  const suggest = (places: PlaceBody[]) =>
    fill(byId("places"), ...places.map((one) => new Option(nameOf(one), one.id)));
  form.reset();
  field("at").value = at;
  suggest(likely);
  field("place").oninput = async () => {
    const typed = field("place").value;
    const found = await search(typed).catch(() => []);
    if (typed === field("place").value) suggest(found);
  };
  if (!(await submitted("visit-dialog"))) return undefined;

  const text = (name: string) => field(name).value.trim() || undefined;
  const number = (name: string) => (text(name) === undefined ? undefined : field(name).valueAsNumber);
  const typed = field("place").value;
  // A known place's name, typed in full, means that place and not a new one with the name as its id.
  const found = [...likely, ...(await search(typed))];
  const known =
    found.find(({ id }) => id === typed) ?? found.find(({ name }) => name?.toLowerCase() === typed.toLowerCase());
  const details = { name: text("name"), category: text("category"), lat: number("lat"), lon: number("lon") };
  return { place: known?.id ?? typed, at: field("at").value, ...details };
}
