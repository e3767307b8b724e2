import { formatPercent } from "../../domain/wording.ts";
import type { Forecast } from "../../forecast/schemas.ts";
import { clockOf, HOUR_MS, msBetween, weekdayClockOf } from "../clock.ts";
import { Action, Failure, Meter, PlaceName } from "../parts.tsx";
import { FORECAST_HOURS } from "../state/answers.ts";
import { usePage } from "../state/page.ts";
import { fullNameOf } from "../words.ts";

const HOURS_A_TICK = 6;

/** The hours ahead, with each stop drawn where it falls. The cards below say the same in words. */
function Timeline({ forecast: { from, hours, visits }, offsetMin }: { forecast: Forecast; offsetMin: number }) {
  const percentAt = (at: string) => Math.min(100, (100 * msBetween(from, at)) / (hours * HOUR_MS));
  const across = (at: string, start = from) => `${percentAt(at) - percentAt(start)}%`;
  const tickMs = HOURS_A_TICK * HOUR_MS;
  const shiftMs = (offsetMin * HOUR_MS) / 60;
  const firstMs = Math.ceil((Date.parse(from) + shiftMs) / tickMs) * tickMs - shiftMs;
  const ticks = Array.from({ length: hours / HOURS_A_TICK }, (_, at) => new Date(firstMs + at * tickMs).toISOString());
  return (
    <div class="timeline" aria-hidden="true">
      {ticks.map((at) => (
        <span key={at} class="tick" style={{ left: across(at) }}>
          {clockOf({ at, offsetMin })}
        </span>
      ))}
      {visits.map((visit, at) => (
        <span
          key={visit.at}
          class="stay"
          title={fullNameOf(visit.place)}
          style={{
            left: across(visit.at),
            width: across(visit.until ?? visit.at, visit.at),
            "--share": String(visit.probability),
          }}
        >
          {at + 1}
        </span>
      ))}
    </div>
  );
}

function Stops({ forecast, onPick }: { forecast: Forecast; onPick: (id: string) => void }) {
  const { visits, notices } = forecast;
  return (
    <>
      {visits[0] && <Timeline forecast={forecast} offsetMin={visits[0].offsetMin} />}
      <ol>
        {visits.map((visit, at) => (
          <li key={visit.at}>
            <button
              type="button"
              class="stop"
              onClick={() => onPick(visit.place.id)}
              title={`${fullNameOf(visit.place)}. A visit around then: ${formatPercent(visit.timeProbability)}. If so, this place: ${formatPercent(visit.place.probability)}.`}
            >
              <span class="place-head">
                <span class="order">{at + 1}</span>
                <time dateTime={visit.at}>
                  {weekdayClockOf(visit)}
                  {visit.until && `–${clockOf({ ...visit, at: visit.until })}`}
                </time>
              </span>
              <PlaceName place={visit.place} />
              <Meter share={visit.probability} />
              <span class="muted">
                <b class="figure">{formatPercent(visit.probability)}</b> chance
              </span>
            </button>
          </li>
        ))}
      </ol>
      {notices.map((notice) => (
        <p key={notice} class="muted">
          {notice}
        </p>
      ))}
    </>
  );
}

interface Props {
  isOnMap: boolean;
  setOnMap: (isOnMap: boolean) => void;
  onPick: (id: string) => void;
}

export function ForecastPanel({ isOnMap, setOnMap, onPick }: Props) {
  const { forecast, original, past, askForForecast } = usePage();
  const isWaiting =
    original.value?.prediction && past.value && !forecast.isLoading && !forecast.value && !forecast.error;
  function pick(id: string) {
    setOnMap(true);
    onPick(id);
  }
  return (
    <section class="panel forecast-panel" aria-labelledby="forecast-title">
      <div class="heading">
        <h2 id="forecast-title">Forecast for the next {FORECAST_HOURS} hours</h2>
        <label class="switch">
          <input type="checkbox" id="show-forecast" checked={isOnMap} onChange={() => setOnMap(!isOnMap)} />
          Show on map
        </label>
      </div>
      <div id="forecast">
        {forecast.isLoading && <p class="muted">Rolling the graph forward…</p>}
        {forecast.value && <Stops forecast={forecast.value} onPick={pick} />}
        <Failure error={forecast.error} />
        {isWaiting && !askForForecast && <p class="muted">Give a time to forecast from.</p>}
        {isWaiting && askForForecast && (
          <Action class="small" onClick={askForForecast}>
            Forecast, with more model calls
          </Action>
        )}
      </div>
    </section>
  );
}
