import type { Intention } from "../domain/decisions.ts";
import { counted } from "../domain/wording.ts";
import type { PageSettings, TopologyBody, UserBody, VisitBody } from "../server/schemas.ts";
import { get, visitsOf } from "./api.ts";
import { askForIntention, askForVisit } from "./dialogs.ts";
import { button, byId, el, fill } from "./dom.ts";
import { Inquiry } from "./inquiry.ts";
import { MapView } from "./map-view.ts";
import { fieldValueOf } from "./words.ts";

const FIELDS = ["user", "at", "topology", "rival"] as const;
/** Visits at one instant that a step forward can pass over. */
const TIES = 100;
const field = (id: (typeof FIELDS)[number]) => byId<HTMLInputElement>(id);

let settings: PageSettings;
let map: MapView;
let topologies: TopologyBody[];
let inquiry: Inquiry | undefined;
let cancel = new AbortController();
let busy = 0;

/** Runs what the person asked for, and tells them if it fails. */
async function act(work: () => Promise<unknown>): Promise<void> {
  const alert = byId("alert");
  alert.hidden = true;
  document.body.ariaBusy = String(++busy > 0);
  try {
    await work();
  } catch (error) {
    const { name, message, cause } = error as Error;
    // A question that the next one cut short is no failure.
    if (name === "AbortError" || (cause as Error | undefined)?.name === "AbortError") return;
    Object.assign(alert, { textContent: message, hidden: false });
  } finally {
    document.body.ariaBusy = String(--busy > 0);
  }
}

/** The instant on show, if a field's value stands for it. A field has no milliseconds, and one hour a year occurs twice. */
function shownInstant(value: string): string | undefined {
  const { user, at, offsetMin = 0 } = inquiry?.rankings.own ?? {};
  if (!at || user !== field("user").value) return undefined;
  return Date.parse(`${value}Z`) === Date.parse(`${fieldValueOf({ at, offsetMin })}Z`) ? at : undefined;
}

const chosenTime = () => shownInstant(field("at").value) ?? (field("at").value || undefined);

async function ask(at = chosenTime() ?? null): Promise<Inquiry> {
  cancel.abort();
  cancel = new AbortController();
  const named = (id: "topology" | "rival") => topologies.find(({ name }) => name === field(id).value);
  const question = { user: field("user").value, at, topology: named("topology")!, rival: named("rival") };
  // The fragment lets a question be reloaded or shared, and is never sent to a server.
  history.replaceState(null, "", `#${new URLSearchParams(FIELDS.map((id) => [id, field(id).value]))}`);
  const asked = new Inquiry(question, map, cancel.signal, (intention) => act(() => edit(asked, intention)));
  inquiry = asked;
  await asked.predict();
  const forecast = () => act(() => asked.loadForecast());
  if (settings.usesModels) fill(byId("forecast"), button("button.small", forecast, "Forecast, with more model calls"));
  else await asked.loadForecast();
  return asked;
}

function askAbout(visit: VisitBody): Promise<Inquiry> {
  field("at").value = fieldValueOf(visit);
  return ask(visit.at);
}

async function edit(asked: Inquiry, intention: Intention): Promise<void> {
  const change = asked.isReady && (await askForIntention(intention));
  if (change) await asked.runAgain(change);
  if (change) document.querySelector<HTMLElement>("#thoughts .edit")?.focus();
}

/** Moves the question to the user's neighbouring visit. With no time given, the previous one is their last. */
async function step(direction: "earlier" | "later"): Promise<void> {
  const at = chosenTime();
  const query = direction === "earlier" ? { limit: 1, before: at } : { limit: TIES, from: at };
  const visits = direction === "earlier" || at ? await visitsOf(field("user").value, query) : [];
  const visit = visits.find((other) => other.at !== at);
  if (!visit) throw new Error(`This user has no ${direction} visit.`);
  await askAbout(visit);
}

async function reveal(): Promise<void> {
  const asked = inquiry;
  if (!asked?.isReady) return;
  const { user, at } = asked.rankings.own!;
  const [real] = at === null ? [] : await visitsOf(user, { from: at, limit: 1 });
  if (!real) return fill(byId("outcome"), el("p.muted", "The workspace holds no later visit by this user. Enter one."));
  field("user").value = user;
  // A lesson is about the time of the visit, so the question moves there first.
  await (real.at === at ? asked : await askAbout(real)).observe({ place: real.place.id, at: real.at });
}

async function enter(): Promise<void> {
  const asked = inquiry;
  if (!asked?.isReady) return;
  const { user, at, offsetMin, places } = asked.rankings.own!;
  const visit = await askForVisit(at === null ? "" : fieldValueOf({ at, offsetMin }), places);
  if (!visit) return;
  field("user").value = user;
  field("at").value = visit.at;
  const judged = shownInstant(visit.at) ? asked : await ask();
  await judged.observe({ ...visit, at: judged.rankings.own!.at! });
}

async function suggestUsers(search: string): Promise<UserBody[]> {
  const { users } = await get<{ users: UserBody[] }>("v1/users", { search, limit: 50 });
  fill(byId("users"), ...users.map(({ id, visits }) => new Option(counted(visits, "visit"), id)));
  return users;
}

async function start(): Promise<void> {
  settings = await get<PageSettings>("page.json");
  if (settings.caption) fill(byId("caption"), settings.caption);
  map = new MapView(settings);
  ({ topologies } = await get<{ topologies: TopologyBody[] }>("v1/topologies"));
  const options = () => topologies.map(({ name }) => new Option(name));
  fill(field("topology"), ...options());
  fill(field("rival"), new Option("nothing", ""), ...options());

  byId("question").onsubmit = (event) => {
    event.preventDefault();
    act(ask);
  };
  for (const id of ["topology", "rival"] as const)
    field(id).onchange = () => byId<HTMLFormElement>("question").requestSubmit();
  field("user").oninput = () => suggestUsers(field("user").value).catch(() => {});
  for (const id of ["earlier", "later"] as const) byId(id).onclick = () => act(() => step(id));
  byId("reveal").onclick = () => act(reveal);
  byId("enter").onclick = () => act(enter);
  byId("show-forecast").onchange = () => inquiry?.drawForecast();

  const [busiest] = await suggestUsers("");
  const opening: Record<string, string> = {
    ...settings.example,
    ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  };
  for (const id of FIELDS) if (id in opening) field(id).value = opening[id]!;
  field("topology").value ||= topologies[0]!.name;
  if (opening.user) return void (await ask());
  if (!busiest) throw new Error("This workspace has no visits yet. Run `whither import FILE`, and reload this page.");
  field("user").value = busiest.id;
  await step("earlier");
}

act(start);
