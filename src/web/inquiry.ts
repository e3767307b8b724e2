import type { Observation } from "../../graphs/feedback-graph.ts";
import type { Intention } from "../domain/decisions.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { TraceEvent } from "../domain/trace.ts";
import type { VisitInput } from "../domain/visit.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import type { Forecast } from "../forecast/forecast.ts";
import type { CountedPlace, PlaceBody, TopologyBody, VisitBody } from "../server/schemas.ts";
import type { IntentionEdit } from "../workspace/intention-edit.ts";
import type { Checkpoint } from "../workspace/runs.ts";
import { get, post, stream, visitsOf } from "./api.ts";
import { byId, el, fill, prefersStillness } from "./dom.ts";
import { showForecast } from "./forecast-view.ts";
import { GraphView } from "./graph-view.ts";
import type { MapView } from "./map-view.ts";
import { showOutcome } from "./outcome-view.ts";
import { type Rankings, showRankings } from "./ranking-view.ts";
import { cityAround, tripOf } from "./surroundings.ts";
import { Thoughts } from "./thoughts.ts";
import { nameOf } from "./words.ts";

const PAST_VISITS = 2000;
/** A local agent takes about a millisecond, which nobody could watch. Its real time is shown under its name. */
const LIT_MS = 220;

export interface Question {
  user: string;
  /** Null asks about the next visit, whenever it comes. */
  at: string | null;
  topology: TopologyBody;
  rival: TopologyBody | undefined;
}

const pause = () => new Promise((resolve) => setTimeout(resolve, prefersStillness() ? 0 : LIT_MS));

/** One question, and everything that the page shows about it. The next question aborts this one's `signal`. */
export class Inquiry {
  readonly question: Question;
  readonly rankings: Rankings = {};
  isReady = false;
  readonly #map: MapView;
  readonly #signal: AbortSignal;
  readonly #thoughts: Thoughts;
  #graph: GraphView;
  #last: VisitBody | undefined;
  #forecast: Forecast | undefined;

  constructor(question: Question, map: MapView, signal: AbortSignal, onEdit: (intention: Intention) => void) {
    this.question = question;
    this.#map = map;
    this.#signal = signal;
    this.#thoughts = new Thoughts(onEdit);
    this.#graph = new GraphView(question.topology, "own");
  }

  async predict(): Promise<void> {
    const { user, at, topology, rival } = this.question;
    const rivalGraph = rival && new GraphView(rival, "rival");
    document.body.classList.toggle("comparing", rival !== undefined);
    fill(byId("graphs"), this.#graph.element, rivalGraph?.element);
    for (const id of ["outcome", "forecast"]) fill(byId(id));
    this.#thoughts.clear();
    this.#setReady(false);
    this.#map.clear("past", "trip", "own", "rival", "actual", "forecast");
    this.#showRankings();

    const past = await visitsOf(user, { limit: PAST_VISITS, ...(at && { before: at }) }, this.#signal);
    this.#last = past.at(-1);
    this.#map.showPast(past, tripOf(past));
    this.#map.frame();
    const ask = (name: string) => stream("v1/predictions", { user, at, topology: name }, this.#signal);
    const compared = rival && this.#play(ask(rival.name), rivalGraph!);
    // Its failure is raised below, once the first topology's answer is on the page.
    compared?.catch(() => {});
    const own = await this.#play(ask(topology.name), this.#graph, this.#thoughts);
    this.rankings.own = own;
    this.#showResult();
    await this.#drawCity([...past.map(({ place }) => place), ...own.places]);
    this.rankings.rival = await compared;
    if (compared) this.#showResult(this.isReady);
  }

  /** Forks the run just after its intention, with the person's edit. */
  async runAgain(intention: IntentionEdit): Promise<void> {
    const from = this.rankings.own!;
    const { topology } = this.question;
    const author = topology.agents.findLast(({ writes }) => writes.includes("intent"))!.name;
    const graph = new GraphView(topology, "own");
    graph.keepUpTo(author);
    this.#setReady(false);
    this.#graph.element.replaceWith(graph.element);
    this.#graph = graph;

    const events = stream(`v1/predictions/${encodeURIComponent(from.id)}/fork`, { intention }, this.#signal);
    // By its first event the fork holds the edit as the server applied it, which is what the page should show.
    const { id } = (await events.next()).value as { id: string };
    const { checkpoints } = await get<{ checkpoints: Checkpoint[] }>(
      `v1/predictions/${id}/checkpoints`,
      {},
      this.#signal,
    );
    this.#thoughts.rewindTo(author, checkpoints.at(-1)!.state.intent!);
    Object.assign(this.rankings, { own: await this.#play(events, graph, this.#thoughts), forkedFrom: from });
    this.#showResult();
  }

  /** Tells the reflector where the user went at the time asked about. */
  async observe(visit: Omit<VisitInput, "user">): Promise<void> {
    const { user, id } = this.rankings.own!;
    this.#graph.showLearning("learning", "working");
    try {
      const body = { ...visit, user, prediction: id };
      const [observation] = await Promise.all([post<Observation>("v1/visits", body, this.#signal), pause()]);
      const place = await get<CountedPlace>(`v1/places/${encodeURIComponent(visit.place)}`, {}, this.#signal);
      this.#graph.showLearning(
        observation.rank === 1 ? "a hit" : counted(observation.lessons.length, "lesson"),
        "done",
      );
      this.rankings.actualId = place.id;
      this.#showRankings();
      showOutcome(place, observation);
      this.#map.showActual(place);
      this.#map.frame();
    } finally {
      this.#graph.stop();
    }
  }

  async loadForecast(): Promise<void> {
    const { user, at, topology } = this.rankings.own!;
    const from = at ?? (this.#last && new Date(Date.parse(this.#last.at) + 1000).toISOString());
    if (!from) return fill(byId("forecast"), el("p.muted", "Give a time to forecast from."));
    fill(byId("forecast"), el("p.muted", "Rolling the graph forward…"));
    this.#forecast = await post<Forecast>("v1/forecasts", { user, from, hours: 24, topology }, this.#signal);
    const toggle = byId<HTMLInputElement>("show-forecast");
    showForecast(this.#forecast, (id) => {
      toggle.checked = true;
      this.drawForecast();
      this.#map.focus(id);
    });
    if (toggle.checked) this.drawForecast();
  }

  drawForecast(): void {
    if (this.#forecast && byId<HTMLInputElement>("show-forecast").checked) this.#map.showForecast(this.#forecast);
    else this.#map.clear("forecast");
    this.#map.frame();
  }

  async #play(events: AsyncIterable<TraceEvent>, graph: GraphView, thoughts?: Thoughts): Promise<Prediction> {
    let lit: Promise<unknown> | undefined;
    try {
      for await (const event of events) {
        if (event.type === "agent-start") lit = pause();
        if (event.type === "agent-end") await lit;
        this.#signal.throwIfAborted();
        graph.show(event);
        thoughts?.show(event);
        if (event.type === "prediction") return event.prediction;
      }
    } finally {
      graph.stop();
    }
    throw new Error("The server stopped before its prediction was made. Try again.");
  }

  /** There is nothing to edit or to judge until the agents have finished. */
  #setReady(isReady: boolean): void {
    this.isReady = isReady;
    document.body.classList.toggle("ready", isReady);
  }

  #showRankings(): void {
    showRankings(this.rankings, (id) => this.#map.focus(id));
  }

  #showResult(isReady = true): void {
    const { own, rival } = this.rankings;
    this.#setReady(isReady);
    this.#showRankings();
    if (rival) this.#map.showPrediction("rival", rival, this.#last?.place);
    this.#map.showPrediction("own", own!, this.#last?.place);
    this.#map.frame();
    const [first] = own!.places;
    fill(byId("status"), first ? `Most likely ${nameOf(first)}, ${formatPercent(first.probability)}.` : "No places.");
  }

  async #drawCity(places: PlaceBody[]): Promise<void> {
    const city = await cityAround(places, this.#signal);
    this.#map.showCity(city);
    const categories = new Set(city.flatMap(({ category }) => category ?? []));
    fill(byId("categories"), ...[...categories].sort().map((category) => new Option(category)));
  }
}
