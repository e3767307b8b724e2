import type { PredictedPlace, Prediction } from "../../domain/prediction.ts";
import { formatPercent } from "../../domain/wording.ts";
import { clockOf, dateOf, stayOf, whenOf } from "../clock.ts";
import { CorrectPlace } from "../dialogs/place-dialog.tsx";
import { Action, Failure, Meter, PlaceName, Prose } from "../parts.tsx";
import { usePage } from "../state/page.ts";
import { kindOf, withNames } from "../words.ts";

interface Picks {
  onPick: (id: string) => void;
}

function Movement({ place, rank, before }: { place: PredictedPlace; rank: number; before: Prediction }) {
  const was = before.places.findIndex(({ id }) => id === place.id);
  if (was === rank) return null;
  if (was < 0) return <span class="moved up">new</span>;
  return was > rank ? <span class="moved up">▲ {was - rank}</span> : <span class="moved">▼ {rank - was}</span>;
}

/** `before` is the run that this one was forked from. */
function Places({ prediction, before, onPick }: Picks & { prediction: Prediction; before?: Prediction }) {
  const { outcome, places } = usePage();
  const actual = outcome.value?.isAtThatTime ? outcome.value.visit?.place.id : undefined;
  const rows = prediction.places.map((place, rank) => {
    const why = [kindOf(place), ...place.reasons.map((reason) => withNames(reason, places))]
      .filter(Boolean)
      .join(" · ");
    return (
      <li key={place.id}>
        <button
          type="button"
          class={place.id === actual ? "place is-actual" : "place"}
          title={why}
          data-place={place.id}
          onClick={() => onPick(place.id)}
        >
          <span class="rank">{rank + 1}</span>
          <span class="place-body">
            <span class="place-head">
              <span>
                <PlaceName place={place} /> {place.id === actual && <span class="moved real">real visit</span>}{" "}
                {before && <Movement place={place} rank={rank} before={before} />}
              </span>
              <span class="figure">{formatPercent(place.probability)}</span>
            </span>
            <Meter share={place.probability} />
            <span class="why">{why}</span>
          </span>
        </button>
        <CorrectPlace place={place} />
      </li>
    );
  });
  return (
    <>
      <ol>{rows}</ol>
      <p class="muted elsewhere">Somewhere else: {formatPercent(prediction.elsewhereProbability)}</p>
    </>
  );
}

/** The ranked places, in two columns when topologies are compared. */
export function RankingPanel({ onPick }: Picks) {
  const { address, original, own, rival, asked, last, ask } = usePage();
  const first = original.value?.prediction;
  const stay = last && stayOf(last, asked);
  return (
    <section class="panel ranking-panel" aria-labelledby="rankings-title">
      <div class="heading">
        <h2 id="rankings-title">Where next</h2>
        <span id="asked" class="muted">
          {first && (asked ? dateOf(asked) : "whenever it comes")}
        </span>
      </div>
      {first && last && (
        <p id="last-seen" class="muted">
          Last seen {whenOf(last, asked)} at <PlaceName place={last.place} />
          {stay && `, ${stay}`}
        </p>
      )}
      {first && asked && asked.offsetMin !== first.offsetMin && (
        <p class="notice">The agents take this as {clockOf({ ...first, at: asked.at })}, by the last visit's clock.</p>
      )}
      {own?.intention.note && (
        <p id="note-reading" class="notice">
          <Prose text={own.intention.note.summary} />
        </p>
      )}
      {address.edit && (
        <p class="notice what-if">
          A what-if, with your edit to the intention.
          <Action id="restore" class="small" onClick={() => ask({ edit: "" })}>
            Restore the original
          </Action>
        </p>
      )}
      {[own, rival.value?.prediction].map(
        (prediction) =>
          prediction?.notices[0] && (
            <p key={prediction.id} class="notice">
              {address.rival && <b>{prediction.topology}: </b>}
              {prediction.notices.join(" ")}
            </p>
          ),
      )}
      <div id="rankings">
        <div class="ranking own">
          {address.rival && <h3 class="tag">{address.topology}</h3>}
          {own && <Places prediction={own} before={address.edit ? first : undefined} onPick={onPick} />}
        </div>
        {address.rival && (
          <div class="ranking rival">
            <h3 class="tag">{address.rival}</h3>
            <Failure error={rival.error} />
            {rival.value?.prediction && <Places prediction={rival.value.prediction} onPick={onPick} />}
          </div>
        )}
      </div>
    </section>
  );
}
