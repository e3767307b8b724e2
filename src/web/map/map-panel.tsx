import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { usePage } from "../state/page.ts";
import { type Drawing, drawActual, drawCity, drawForecast, drawPast, drawPrediction, drawTrip } from "./layers.tsx";
import { MapView } from "./map-view.ts";
import { drawStreets, StreetsControl, useStreets } from "./streets.tsx";
import { useCity } from "./surroundings.ts";

/** A request to look at a place. Each click makes a new one. */
export interface Focus {
  id: string;
}

/** Keeps something on the map while there is one, and draws it again when it or the other arguments change. */
function useDrawing<Thing, Rest extends unknown[]>(
  map: RefObject<MapView | null>,
  draw: (thing: Thing, ...rest: Rest) => Drawing,
  thing: Thing | undefined,
  ...rest: Rest
): void {
  useLayoutEffect(() => (thing ? map.current!.add(draw(thing, ...rest)) : undefined), [thing, ...rest]);
}

/** The map. Without tiles, the workspace's own places draw the city. */
export function MapPanel({ focus, showsForecast }: { focus: Focus | undefined; showsForecast: boolean }) {
  const page = usePage();
  const { own, asked, places } = page;
  const past = page.past.value;
  const rival = page.rival.value?.prediction;
  const from = page.last?.place;
  const actual = own && page.outcome.value?.isAtThatTime ? page.outcome.value.visit?.place : undefined;
  const forecast = showsForecast ? page.forecast.value : undefined;
  const isLocated = ({ lat }: { lat: number | null }) => lat !== null;
  const centre = past?.findLast(({ place }) => isLocated(place))?.place ?? (past && own?.places.find(isLocated));
  const city = useCity(centre, page.revision);
  const streets = useStreets();
  // Until the map has an area to show, tiles would be fetched for nothing.
  const tiles = streets.isOn && (centre || city) ? streets.url : undefined;

  const element = useRef<HTMLElement>(null);
  const map = useRef<MapView>(null);
  useLayoutEffect(() => {
    map.current = new MapView(element.current!);
  }, []);
  useDrawing(map, drawStreets, tiles);
  useDrawing(map, drawCity, city);
  useDrawing(map, drawPast, past);
  useDrawing(map, drawTrip, past, asked);
  useDrawing(map, drawForecast, forecast);
  useDrawing(map, drawPrediction, rival, "rival");
  useDrawing(map, drawPrediction, own, "own", from, actual);
  useDrawing(map, drawActual, actual);
  useLayoutEffect(() => focus && map.current!.focus(focus.id), [focus]);

  const isUnlocated = own && past && places.size > 0 && ![...places.values()].some(isLocated);
  const keys = [
    ["past", "Past visits"],
    ["trip", "Current trip"],
    ["predicted", "Predicted"],
    rival && ["rival", "Compared"],
    actual && ["actual", "Real visit"],
    forecast && ["ahead", "Forecast"],
  ].filter((key) => key !== undefined);
  return (
    <div class="panel map-panel">
      <section id="map" aria-label="Map" ref={element} inert={Boolean(isUnlocated)} />
      {isUnlocated ? (
        <p id="no-map" class="no-map">
          <b>These places have no coordinates, so there is no map.</b>
          The predictions do not need them. To add them, import a table of places with <code>--places</code>, or use the
          pencil beside a place.
        </p>
      ) : (
        <>
          <ul class="legend" aria-label="Legend">
            {keys.map(([kind, label]) => (
              <li key={kind}>
                <i class={`key ${kind}`} />
                {label}
              </li>
            ))}
          </ul>
          {streets.url && <StreetsControl {...streets} />}
        </>
      )}
    </div>
  );
}
