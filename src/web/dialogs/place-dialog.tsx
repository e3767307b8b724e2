import { useState } from "preact/hooks";
import type { PlaceBody } from "../../server/schemas.ts";
import { route, send } from "../api.ts";
import { Action, PlaceName } from "../parts.tsx";
import { usePage } from "../state/page.ts";
import { fullNameOf } from "../words.ts";
import { Dialog, useDialog } from "./dialog.tsx";
import { detailsIn, PlaceFields, type PlaceForm, useCategories } from "./place-fields.tsx";
import { PlacePicker, usePlacePicker } from "./place-picker.tsx";

function formOf({ name, category, lat, lon }: PlaceBody): PlaceForm {
  return { name: name ?? "", category: category ?? "", lat: String(lat ?? ""), lon: String(lon ?? "") };
}

function PlaceDialog({ place }: { place: PlaceBody }) {
  const { refresh } = usePage();
  const known = useCategories();
  const picker = usePlacePicker(place.id);
  const [form, setForm] = useState(formOf(place));
  const [isMerging, setMerging] = useState(false);

  async function rename() {
    const details = detailsIn(form, known);
    const fields = ["name", "category", "lat", "lon"] as const;
    const differing = fields.filter((field) => (details[field] ?? null) !== place[field]);
    if (differing.some((field) => details[field] === undefined))
      throw new Error("A detail can be changed, but not emptied.");
    // What is sent outlasts later imports, so what was not changed is left out.
    const { name, category, lat, lon } = details;
    const body = {
      ...(differing.includes("name") && { name }),
      ...(differing.includes("category") && { category }),
      ...((differing.includes("lat") || differing.includes("lon")) && { lat, lon }),
    };
    if (differing.length > 0) await send("PATCH", route`v1/places/${place.id}`, { body });
  }

  async function merge() {
    const into = await picker.settle();
    if (!into) throw new Error("Choose a place from the list.");
    await send("POST", route`v1/places/${place.id}/merge`, { body: { into: into.id } });
  }

  const save = () => (isMerging ? merge() : rename()).then(refresh);
  return (
    <Dialog name="place" title="Rename or merge" submit={isMerging ? "Merge" : "Save"} onSubmit={save}>
      <p>
        <PlaceName place={place} />
        <span class="muted"> changes for every user, and stays so after later imports.</span>
      </p>
      {!isMerging && <PlaceFields form={form} known={known} onChange={setForm} />}
      <label class="switch">
        <input type="checkbox" name="merge" checked={isMerging} onChange={() => setMerging(!isMerging)} />
        It is the same as another place
      </label>
      {isMerging && <PlacePicker label="Merge into" picker={picker} near={place} />}
      {isMerging && <p class="muted">Its visits move to the place that you choose.</p>}
    </Dialog>
  );
}

/** The way to correct a place, wherever it is shown. */
export function CorrectPlace({ place }: { place: PlaceBody }) {
  const open = useDialog();
  return (
    <Action
      class="correct"
      label={`Rename or merge ${fullNameOf(place)}`}
      onClick={() => open(<PlaceDialog place={place} />)}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d="M2.5 13.5l1-3.5 7.5-7.5 2.5 2.5-7.5 7.5zM9.5 4l2.5 2.5" />
      </svg>
    </Action>
  );
}
