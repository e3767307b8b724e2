import { useState } from "preact/hooks";
import type { Intention } from "../../domain/decisions.ts";
import { formatPercent } from "../../domain/wording.ts";
import { Action, Failure } from "../parts.tsx";
import { changed } from "../state/address.ts";
import { ALL_ZERO, type Edit, formatEdit, knownCategory, parseEdit, sharesOf, weightsOf } from "../state/edit.ts";
import { usePage } from "../state/page.ts";
import { go } from "../state/use-address.ts";
import { Dialog } from "./dialog.tsx";
import { CategoryField, useCategories } from "./place-fields.tsx";

const CATEGORIES_OFFERED = 6;
const ADDED_WEIGHT = 0.5;
const NO_EDIT: Edit = { weights: {} };

const focus = (input: HTMLInputElement | null) => input?.focus();

interface SliderProps {
  label: string;
  weight: number;
  /** What the weight comes to beside the others. */
  share: number;
  onMove: (weight: number) => void;
  class?: string;
  ref?: (input: HTMLInputElement | null) => void;
}

function Slider({ label, weight, share, onMove, class: extra = "", ref }: SliderProps) {
  return (
    <label class={`slider ${extra}`}>
      <span>{label}</span>
      <input
        ref={ref}
        type="range"
        min="0"
        max="100"
        aria-label={label}
        aria-valuetext={formatPercent(share)}
        value={Math.round(weight * 100)}
        onInput={(e) => onMove(e.currentTarget.valueAsNumber / 100)}
      />
      <span class="figure">{formatPercent(share)}</span>
    </label>
  );
}

/** Lets the person reweigh the agent's own intention. */
export function IntentionDialog({ intention }: { intention: Intention }) {
  const { address, edited } = usePage();
  const known = useCategories();
  const [edit, setEdit] = useState(() => (edited.error ? NO_EDIT : parseEdit(address.edit)));
  const [adding, setAdding] = useState<{ typed: string; added?: string; error?: Error }>({ typed: "" });
  const offered = intention.categories.slice(0, CATEGORIES_OFFERED).map(({ category }) => category);
  const weights = weightsOf(intention, edit);
  const rowsOf = (edit: Edit) => [...new Set([...offered, ...Object.keys(edit.weights)])];
  const weigh = (category: string, weight: number) => ({ ...edit, weights: { ...edit.weights, [category]: weight } });
  // The categories that have no slider share a sliver, which must not become the whole when every slider is at zero.
  const isEmpty = (edit: Edit) =>
    rowsOf(edit).every((row) => Math.round(100 * weightsOf(intention, edit).get(row)!) === 0);
  const shares = new Map(isEmpty(edit) ? [] : sharesOf(weights).map((one) => [one.category, one.probability]));

  function withTyped(): [Edit, string?] {
    if (adding.typed.trim() === "") return [edit];
    const category = knownCategory(adding.typed, [...weights.keys(), ...known]);
    return [rowsOf(edit).includes(category) && weights.get(category) ? edit : weigh(category, ADDED_WEIGHT), category];
  }

  function add() {
    try {
      const [next, added] = withTyped();
      setEdit(next);
      setAdding({ typed: "", added });
    } catch (error) {
      setAdding({ ...adding, error: error as Error });
    }
  }

  function runAgain() {
    setAdding({ typed: adding.typed });
    const [next] = withTyped();
    if (rowsOf(next).length > 0 && isEmpty(next)) throw new Error(ALL_ZERO);
    go(changed(address, { edit: formatEdit(next) }));
  }

  const newPlace = edit.newPlace ?? intention.newPlaceProbability;
  return (
    <Dialog name="intention" title="Edit the intention" submit="Run again" onSubmit={runAgain}>
      <p class="muted">The agents after it run again from that checkpoint. The shares are scaled to make 100%.</p>
      <div id="intention-rows">
        {rowsOf(edit).map((category) => (
          <Slider
            key={category}
            ref={category === adding.added ? focus : undefined}
            label={category}
            weight={weights.get(category)!}
            share={shares.get(category) ?? 0}
            onMove={(weight) => setEdit(weigh(category, weight))}
          />
        ))}
        <Slider
          class="apart"
          label="A place never visited"
          weight={newPlace}
          share={newPlace}
          onMove={(newPlace) => setEdit({ ...edit, newPlace })}
        />
      </div>
      <div class="add">
        <CategoryField
          id="category"
          label="Another category"
          known={known}
          value={adding.typed}
          onType={(typed) => setAdding({ typed })}
        />
        <Action id="add-category" onClick={add}>
          Add
        </Action>
      </div>
      <Failure error={adding.error} />
      <Action class="small" isOff={formatEdit(edit) === ""} onClick={() => setEdit(NO_EDIT)}>
        Reset the sliders
      </Action>
    </Dialog>
  );
}
