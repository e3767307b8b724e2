import { useMemo, useState } from "preact/hooks";
import type { Forecast } from "../../forecast/schemas.ts";
import { route, send, visitsOf } from "../api.ts";
import type { Stamped } from "../clock.ts";
import type { Address } from "./address.ts";
import { applyEdit, parseEdit } from "./edit.ts";
import { loadOutcome } from "./outcome.ts";
import { forkedEntries, type Run, watchRun } from "./run.ts";
import { loadCategories, type Setup } from "./setup.ts";
import { useCounter, useLoad } from "./use-load.ts";

const PAST_VISITS = 500;
export const FORECAST_HOURS = 24;

/** The body of a request for the address's prediction. */
export const queryOf = ({ user, at, note, topology }: Address) => ({
  user,
  at: at || null,
  note: note || undefined,
  topology,
});

/**
 * Everything that follows from an address. Each part names what it depends on, and fails alone.
 * `revision` rises when the question is asked again or the workspace is corrected.
 */
export function useAnswers(address: Address, setup: Setup | undefined, revision: number) {
  const { user, at, topology, edit, real } = address;
  const query = queryOf(address);
  const isAsked = setup !== undefined && user !== "";
  const question = [query, revision];

  const past = useLoad(isAsked && [user, at, revision], (signal) =>
    visitsOf(user, { limit: PAST_VISITS, before: at || undefined }, signal),
  );
  const original = useLoad<Run>(isAsked && question, (...watch) => watchRun("v1/predictions", query, ...watch));
  const compared = { ...query, topology: address.rival };
  const rival = useLoad<Run>(isAsked && address.rival !== "" && [compared, revision], (...watch) =>
    watchRun("v1/predictions", compared, ...watch),
  );

  const first = original.value?.prediction;
  const edited = useLoad<Run>(first && edit !== "" && [first.id, edit], async (signal, report) => {
    const intention = applyEdit(first!.intention, parseEdit(edit), await loadCategories(signal));
    return watchRun(route`v1/predictions/${first!.id}/fork`, { intention }, signal, report);
  });
  const stages = setup?.topologies.find(({ name }) => name === topology)?.stages ?? [];
  const own = (edit === "" ? original : edited).value?.prediction;

  const [outcomeRevision, reloadOutcome] = useCounter();
  const outcome = useLoad(
    isAsked && at !== "" && real !== "" && [user, at, real, revision, outcomeRevision],
    (signal) => loadOutcome(user, at, real, signal),
  );

  // A forecast costs a run for each of its visits, so with a chat model it waits to be asked for.
  const [forecastFor, setForecastFor] = useState<string>();
  const last = past.value?.at(-1);
  const from = at || (last && new Date(Date.parse(last.at) + 1000).toISOString());
  const isWanted = first && (!setup?.usesModels || forecastFor === first.id);
  const forecast = useLoad(isWanted && from !== undefined && [first.id, from], (signal) =>
    send<Forecast>("POST", "v1/forecasts", { body: { user, from, hours: FORECAST_HOURS, topology }, signal }),
  );

  // The API reads an offset of zero as saying nothing of the clock, but a visit in London was on that clock.
  const asked = useMemo<Stamped | undefined>(
    () => (first?.at ? { at: first.at, offsetMin: at.endsWith("+00:00") ? 0 : first.offsetMin } : undefined),
    [first, at],
  );

  const places = useMemo(() => {
    const visited = [...(past.value ?? []), outcome.value?.visit].flatMap((visit) => visit?.place ?? []);
    const ranked = [first, own, rival.value?.prediction].flatMap((prediction) => prediction?.places ?? []);
    return new Map([...visited, ...ranked].map((place) => [place.id, place]));
  }, [past.value, outcome.value, first, own, rival.value?.prediction]);

  return {
    past,
    original,
    edited,
    rival,
    outcome,
    forecast,
    /** The prediction on show: the edited one, if there is an edit. */
    own,
    entries:
      first && edit !== "" ? forkedEntries(original.value!, edited.value, stages) : (original.value?.entries ?? []),
    asked,
    last,
    /** Every place that the page has been told of, by id. */
    places,
    isLoading: [past, original, edited, rival, outcome, forecast].some(({ isLoading }) => isLoading),
    reloadOutcome,
    askForForecast: from === undefined ? undefined : () => setForecastFor(first?.id),
  };
}

export type Answers = ReturnType<typeof useAnswers>;
