import { useId, useLayoutEffect, useState } from "preact/hooks";
import { distanceKm } from "../../domain/geo.ts";
import { counted, formatDistance } from "../../domain/wording.ts";
import type { CountedPlace, PlaceBody } from "../../server/schemas.ts";
import { get } from "../api.ts";
import { Failure, PlaceName } from "../parts.tsx";
import { usePage } from "../state/page.ts";
import { useLoad } from "../state/use-load.ts";
import { folded, fullNameOf, kindOf, nameOf, searchFor } from "../words.ts";

const OFFERED = 20;

/** The one place that is called exactly what was typed. If others' places share the name, it is the user's own. */
function soleMatch(typed: string, places: CountedPlace[]): CountedPlace | undefined {
  const isCalled = (place: PlaceBody) =>
    [place.id, nameOf(place), fullNameOf(place)].map(folded).includes(folded(typed));
  const named = places.filter(isCalled);
  return [named, named.filter(({ userVisits }) => userVisits)].find(({ length }) => length === 1)?.[0];
}

/** The state of a picker. `other` is a place that cannot be chosen. */
export function usePlacePicker(other?: string) {
  const { user } = usePage().typed;
  const [{ text, picked }, set] = useState<{ text: string; picked?: PlaceBody }>({ text: "" });
  async function search(signal?: AbortSignal) {
    const query = { search: searchFor(text), user, limit: OFFERED };
    return (await get<{ places: CountedPlace[] }>("v1/places", query, signal)).places.filter(({ id }) => id !== other);
  }
  const found = useLoad([user, searchFor(text)], search);
  return {
    text,
    found,
    choice: picked ?? soleMatch(text, found.value ?? []),
    type: (text: string) => set({ text }),
    pick: (picked: PlaceBody) => set({ text, picked }),
    /** The choice, even if Enter came before the search's answer. */
    settle: async (): Promise<PlaceBody | undefined> => picked ?? soleMatch(text, found.value ?? (await search())),
  };
}

function describe(place: CountedPlace, near: PlaceBody | undefined): string {
  const pointOf = (place?: PlaceBody) => ({ lat: place?.lat ?? Number.NaN, lon: place?.lon ?? Number.NaN });
  const apartKm = distanceKm(pointOf(near), pointOf(place));
  const visits = place.userVisits ? counted(place.userVisits, "visit") : `${counted(place.visits, "visit")} by others`;
  return [kindOf(place), apartKm >= 0 && `${formatDistance(apartKm)} away`, visits].filter(Boolean).join(" · ");
}

interface Props {
  label: string;
  picker: ReturnType<typeof usePlacePicker>;
  /** Where distances are measured from. */
  near: PlaceBody | undefined;
}

/** A search field over a list of places. The arrow keys choose. */
export function PlacePicker({ label, picker: { text, found, choice, type, pick }, near }: Props) {
  const list = useId();
  const places = found.value ?? [];
  const chosen = places.findIndex(({ id }) => id === choice?.id);
  useLayoutEffect(
    () => document.getElementById(`${list}-${chosen}`)?.scrollIntoView({ block: "nearest" }),
    [list, chosen],
  );

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const next = places[chosen + move];
    if (next) pick(next);
  }

  return (
    <div class="picker">
      <label>
        {label}
        <input
          name="place"
          role="combobox"
          aria-expanded={places.length > 0}
          aria-controls={list}
          aria-activedescendant={chosen < 0 ? undefined : `${list}-${chosen}`}
          autocomplete="off"
          maxLength={256}
          placeholder="Search by name or category"
          value={text}
          onInput={(e) => type(e.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      <div class="options" aria-busy={found.isLoading} tabIndex={-1}>
        <div id={list} role="listbox" aria-label="Matches" hidden={places.length === 0}>
          {places.map((place, at) => (
            <button
              key={place.id}
              id={`${list}-${at}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={at === chosen}
              data-place={place.id}
              onClick={() => pick(place)}
            >
              <PlaceName place={place} />
              <span class="muted">{describe(place, near)}</span>
            </button>
          ))}
        </div>
        {found.value?.length === 0 && <p class="muted">No place matches.</p>}
        <Failure error={found.error} />
      </div>
    </div>
  );
}
