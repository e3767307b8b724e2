import L from "leaflet";
import type { Prediction } from "../domain/prediction.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import type { Forecast } from "../forecast/forecast.ts";
import type { PageSettings, PlaceBody, VisitBody } from "../server/schemas.ts";
import { byId, el, prefersStillness } from "./dom.ts";
import { untangle } from "./untangle.ts";
import { clockOf, dateOf, nameOf, weekdayClockOf } from "./words.ts";

/** The view holds this many of the likeliest places, so that one far long shot does not shrink the rest. */
const FRAMED = 5;
const LABELLED = 3;
const CLOSE_ZOOM = 15;
/** A canvas cannot follow the stylesheet, so this suits both themes. */
const CITY_COLOUR = "#8b93a8";
const LAYERS = ["city", "past", "trip", "forecast", "rival", "own", "actual"] as const;
type LayerName = (typeof LAYERS)[number];

export const pointOf = ({ lat, lon }: PlaceBody) => (lat === null || lon === null ? undefined : L.latLng(lat, lon));
const pointsOf = (places: PlaceBody[]) => places.flatMap((place) => pointOf(place) ?? []);

/** Leaflet parses a string as markup, so it is only ever given elements. */
const tip = (title: string, detail: string) => el("span", el("b", title), el("br"), detail);

/** The map. Without tiles, the workspace's own places draw the city. */
export class MapView {
  readonly #map = L.map("map", { zoomSnap: 0.25, maxZoom: 18, attributionControl: false });
  readonly #cityCanvas = L.canvas({ pane: "city" });
  readonly #layers = new Map(LAYERS.map((name) => [name, L.layerGroup()]));
  readonly #framed = new Map<LayerName, L.LatLng[]>();
  readonly #pins = new Map<LayerName, Map<string, L.Marker>>();

  constructor({ tiles, tilesCredit = "" }: PageSettings) {
    this.#map.setView([0, 0], 2).createPane("city");
    for (const layer of this.#layers.values()) layer.addTo(this.#map);
    L.control.scale({ imperial: false, position: "bottomright" }).addTo(this.#map);
    if (tiles) {
      L.control.attribution({ prefix: false }).addTo(this.#map);
      L.tileLayer(tiles, { attribution: el("span", tilesCredit).innerHTML }).addTo(this.#map);
    }
    this.#map.on("moveend", () => untangle(byId("map")));
    new ResizeObserver(() => this.#map.invalidateSize()).observe(byId("map"));
  }

  clear(...names: LayerName[]): void {
    for (const name of names) {
      this.#layers.get(name)!.clearLayers();
      this.#framed.delete(name);
      this.#pins.delete(name);
      document.body.classList.remove(`has-${name}`);
    }
  }

  showCity(places: PlaceBody[]): void {
    const layer = this.#begin("city", []);
    const style = { radius: 1.8, stroke: false, fillColor: CITY_COLOUR, fillOpacity: 0.4, interactive: false };
    for (const point of pointsOf(places)) L.circleMarker(point, { ...style, renderer: this.#cityCanvas }).addTo(layer);
  }

  showPast(visits: VisitBody[], trip: VisitBody[]): void {
    const past = this.#begin("past", []);
    const counts = new Map<string, { place: PlaceBody; count: number }>();
    for (const { place } of visits) counts.set(place.id, { place, count: (counts.get(place.id)?.count ?? 0) + 1 });
    const most = Math.max(1, ...[...counts.values()].map(({ count }) => count));
    for (const { place, count } of counts.values()) {
      const point = pointOf(place);
      if (!point) continue;
      L.circleMarker(point, { radius: 4 + 13 * Math.sqrt(count / most), className: "past" })
        .bindTooltip(tip(nameOf(place), counted(count, "visit")))
        .addTo(past);
    }

    const route = pointsOf(trip.map(({ place }) => place));
    const layer = this.#begin("trip", route.slice(-1));
    L.polyline(route, { className: "trip", interactive: false }).addTo(layer);
    for (const visit of trip) {
      const isLast = visit === trip.at(-1);
      const face = el(
        isLast ? "span.dot.last" : "span.dot",
        isLast && el("span.flag", `Last seen ${weekdayClockOf(visit)}`),
      );
      this.#pin("trip", visit.place, face, dateOf(visit), isLast ? 200 : 0);
    }
  }

  showPrediction(side: "own" | "rival", { places }: Prediction, from: PlaceBody | undefined): void {
    const layer = this.#begin(side, pointsOf(places.slice(0, FRAMED)));
    places.forEach((place, rank) => {
      const chance = formatPercent(place.probability);
      const label =
        side === "own" && rank < LABELLED && el("span.flag", el("span.name", nameOf(place)), el("b", chance));
      const isMinor = side === "rival" || rank >= LABELLED;
      const face = el(`span.pin.${side}${isMinor ? ".minor" : ""}`, el("span.head", String(rank + 1), label));
      this.#pin(side, place, face, chance, (side === "own" ? 100_000 : 50_000) - rank * 2000);
      const leg = pointsOf(from ? [from, place] : []);
      if (isMinor || leg.length < 2) return;
      const style = { className: "leg", weight: 2 + 2 * place.probability, interactive: false };
      L.polyline(leg, style).addTo(layer);
    });
  }

  showActual(place: PlaceBody): void {
    this.#begin("actual", pointsOf([place]));
    for (const [id, pin] of this.#pins.get("own") ?? []) pin.getElement()?.classList.toggle("is-real", id === place.id);
    this.#pin("actual", place, el("span.halo", el("span.flag", "Real visit")), "The real visit", 10_000);
  }

  showForecast({ visits }: Forecast): void {
    const route = pointsOf(visits.map(({ place }) => place));
    const layer = this.#begin("forecast", route);
    L.polyline(route, { className: "ahead", interactive: false }).addTo(layer);
    for (const { place } of visits) {
      const times = visits.filter((other) => other.place.id === place.id).map(clockOf);
      if (this.#pins.get("forecast")!.has(place.id)) continue;
      this.#pin("forecast", place, el("span.dot.ahead", el("span.flag", times.join(", "))), times.join(", "), 5000);
    }
  }

  /** Fits what matters now into view. */
  frame(): void {
    const points = [...this.#framed.values()].flat();
    if (points.length === 0) return;
    const margins = { paddingTopLeft: L.point(70, 70), paddingBottomRight: L.point(70, 80) };
    this.#map.fitBounds(L.latLngBounds(points), { ...margins, maxZoom: 17, animate: false });
    untangle(byId("map"));
  }

  /** Brings a pinned place into the middle, and names it. */
  focus(id: string): void {
    const pin = [...this.#pins.values()]
      .reverse()
      .find((pins) => pins.has(id))
      ?.get(id);
    if (!pin) return;
    this.#map.setView(pin.getLatLng(), Math.max(this.#map.getZoom(), CLOSE_ZOOM), { animate: !prefersStillness() });
    for (const pins of this.#pins.values()) for (const other of pins.values()) other.closeTooltip();
    pin.openTooltip();
  }

  #begin(name: LayerName, framed: L.LatLng[]): L.LayerGroup {
    this.clear(name);
    this.#framed.set(name, framed);
    this.#pins.set(name, new Map());
    document.body.classList.add(`has-${name}`);
    return this.#layers.get(name)!;
  }

  #pin(name: LayerName, place: PlaceBody, face: HTMLElement, detail: string, zIndexOffset: number): void {
    const point = pointOf(place);
    if (!point) return;
    // The lists beside the map are the keyboard's way to these places.
    const marker = L.marker(point, {
      icon: L.divIcon({ html: face, className: "", iconSize: [0, 0] }),
      keyboard: false,
      zIndexOffset,
    });
    marker
      .bindTooltip(tip(nameOf(place), detail), { direction: "top", offset: [0, -6] })
      .addTo(this.#layers.get(name)!);
    this.#pins.get(name)!.set(place.id, marker);
  }
}
