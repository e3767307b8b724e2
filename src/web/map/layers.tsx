import L from "leaflet";
import { render, type VNode } from "preact";
import type { Prediction } from "../../domain/prediction.ts";
import { counted, formatPercent } from "../../domain/wording.ts";
import type { Forecast } from "../../forecast/schemas.ts";
import type { PlaceBody, VisitBody } from "../../server/schemas.ts";
import { clockOf, dateOf, type Stamped, stayOf, whenOf } from "../clock.ts";
import { fullNameOf, nameOf } from "../words.ts";
import { tripOf } from "./surroundings.ts";

/** The view holds this many of the likeliest places, less any long shot in another city, which would shrink the rest. */
const FRAMED = 5;
const LONG_SHOT = 0.2;
const CITY_REACH_M = 100_000;
const LABELLED = 3;
/** A canvas cannot follow the stylesheet, so this suits both themes. */
const CITY_COLOUR = "#8b93a8";

/** One kind of thing on the map. */
export interface Drawing {
  shapes?: L.Layer[];
  /** By place id. */
  pins?: [string, L.Marker][];
  /** What the view should hold. */
  framed?: L.LatLng[];
}

const pointsOf = (places: PlaceBody[]) =>
  places.flatMap(({ lat, lon }) => (lat === null || lon === null ? [] : L.latLng(lat, lon)));

/** Leaflet parses a string as markup, so it is only ever given elements. */
function elementOf(node: VNode): HTMLElement {
  const holder = document.createElement("div");
  render(node, holder);
  return holder.firstElementChild as HTMLElement;
}

const tip = (place: PlaceBody, detail: string) => () =>
  elementOf(
    <span>
      <b>{fullNameOf(place)}</b>
      <br />
      {detail}
    </span>,
  );

function pin(place: PlaceBody, face: VNode, detail: string, zIndexOffset: number): [string, L.Marker][] {
  return pointsOf([place]).map((point) => {
    const icon = L.divIcon({ html: elementOf(face), className: "", iconSize: [0, 0] });
    // The lists beside the map are the keyboard's way to these places.
    const marker = L.marker(point, { icon, keyboard: false, zIndexOffset });
    return [place.id, marker.bindTooltip(tip(place, detail), { direction: "top", offset: [0, -6] })];
  });
}

function byPlace<Visit extends { place: PlaceBody }>(visits: Visit[]): Visit[][] {
  const groups = new Map(visits.map(({ place }) => [place.id, [] as Visit[]]));
  for (const visit of visits) groups.get(visit.place.id)!.push(visit);
  return [...groups.values()];
}

const cityCanvas = L.canvas({ pane: "city" });

export function drawCity(places: PlaceBody[]): Drawing {
  const style = { radius: 1.8, stroke: false, fillColor: CITY_COLOUR, fillOpacity: 0.4, interactive: false };
  return { shapes: pointsOf(places).map((point) => L.circleMarker(point, { ...style, renderer: cityCanvas })) };
}

export function drawPast(visits: VisitBody[]): Drawing {
  const counts = byPlace(visits).map((group) => ({ place: group[0]!.place, count: group.length }));
  const most = Math.max(...counts.map(({ count }) => count));
  const shapes = counts.flatMap(({ place, count }) => {
    const style = { radius: 4 + 13 * Math.sqrt(count / most), className: "past" };
    return pointsOf([place]).map((point) =>
      L.circleMarker(point, style).bindTooltip(tip(place, counted(count, "visit"))),
    );
  });
  return { shapes };
}

export function drawTrip(past: VisitBody[], asked: Stamped | undefined): Drawing {
  const trip = tripOf(past);
  const route = pointsOf(trip.map(({ place }) => place));
  const pins = trip.flatMap((visit) => {
    const isLast = visit === trip.at(-1);
    const face = (
      <span class={isLast ? "dot last" : "dot"}>
        {isLast && <span class="flag">Last seen {whenOf(visit, asked)}</span>}
      </span>
    );
    return pin(visit.place, face, [dateOf(visit), stayOf(visit, asked)].filter(Boolean).join(", "), isLast ? 200 : 0);
  });
  return { shapes: [L.polyline(route, { className: "trip", interactive: false })], pins, framed: route.slice(-1) };
}

export function drawPrediction(
  { places }: Prediction,
  side: "own" | "rival",
  from?: PlaceBody,
  actual?: PlaceBody,
): Drawing {
  const labelled = side === "own" ? places.slice(0, LABELLED) : [];
  const pins = places.flatMap((place, rank) => {
    const chance = formatPercent(place.probability);
    const isLabelled = rank < labelled.length;
    const face = (
      <span class={`pin ${side}${isLabelled ? "" : " minor"}${place.id === actual?.id ? " is-real" : ""}`}>
        <span class="head">
          {rank + 1}
          {isLabelled && (
            <span class="flag">
              <span class="name">{nameOf(place)}</span>
              <b>{chance}</b>
            </span>
          )}
        </span>
      </span>
    );
    return pin(place, face, chance, (side === "own" ? 100_000 : 50_000) - rank * 2000);
  });
  const shapes = labelled.map((place) =>
    L.polyline(pointsOf(from ? [from, place] : []), {
      className: "leg",
      weight: 2 + 2 * place.probability,
      interactive: false,
    }),
  );
  const [leader] = pointsOf(places);
  const framed = places
    .slice(0, FRAMED)
    .flatMap((place) =>
      pointsOf([place]).filter((point) => place.probability > LONG_SHOT || point.distanceTo(leader!) < CITY_REACH_M),
    );
  return { shapes, pins, framed };
}

export function drawActual(place: PlaceBody): Drawing {
  const face = (
    <span class="halo">
      <span class="flag">Real visit</span>
    </span>
  );
  return { pins: pin(place, face, "The real visit", 10_000), framed: pointsOf([place]) };
}

export function drawForecast({ visits }: Forecast): Drawing {
  const route = pointsOf(visits.map(({ place }) => place));
  const pins = byPlace(visits).flatMap((group) => {
    const times = group.map(clockOf).join(", ");
    const face = (
      <span class="dot ahead">
        <span class="flag">{times}</span>
      </span>
    );
    return pin(group[0]!.place, face, times, 5000);
  });
  return { shapes: [L.polyline(route, { className: "ahead", interactive: false })], pins, framed: route };
}
