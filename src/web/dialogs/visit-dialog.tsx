import { useState } from "preact/hooks";
import type { VisitBody } from "../../server/schemas.ts";
import { route, send } from "../api.ts";
import { dateOf } from "../clock.ts";
import { PlaceName } from "../parts.tsx";
import { isSameClock, usePage } from "../state/page.ts";
import { go } from "../state/use-address.ts";
import { Dialog } from "./dialog.tsx";
import { detailsIn, PlaceFields, type PlaceForm, useCategories } from "./place-fields.tsx";
import { PlacePicker, usePlacePicker } from "./place-picker.tsx";

const newPlaceId = () => `place-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;

/** Asks where the user really went. */
export function VisitDialog() {
  const { typed, fields, last, record } = usePage();
  const picker = usePlacePicker();
  const known = useCategories();
  const [at, setAt] = useState(fields.at);
  const [until, setUntil] = useState("");
  const [form, setForm] = useState<PlaceForm>({ name: "", category: "", lat: "", lon: "" });
  const [isNew, setNew] = useState(false);
  // One id for as long as the dialog is open, so that sending again after a lost answer makes no second place.
  const [id] = useState(newPlaceId);
  const isMoved = at !== "" && !isSameClock(at, fields.at);

  async function save() {
    const when = { at: isMoved ? at : typed.at, until: until || undefined };
    if (isNew) {
      if (form.name.trim() === "") throw new Error("Give the new place a name.");
      return record({ ...when, ...detailsIn(form, known), place: id });
    }
    const place = await picker.settle();
    if (!place) throw new Error('Choose a place from the list, or tick "This is a new place".');
    return record({ ...when, place: place.id });
  }

  function toggleNew() {
    setForm({ ...form, name: form.name || picker.text.trim() });
    setNew(!isNew);
  }

  return (
    <Dialog name="visit" title="Enter the real visit" submit="Record the visit" onSubmit={save}>
      <p class="muted">It is stored in the workspace, and the reflector learns from it.</p>
      {!isNew && <PlacePicker label="Place" picker={picker} near={last?.place} />}
      <label class="switch">
        <input type="checkbox" name="new" checked={isNew} onChange={toggleNew} />
        This is a new place
      </label>
      {isNew && <PlaceFields form={form} known={known} onChange={setForm} />}
      <label>
        Time of the visit
        <input
          name="at"
          type="datetime-local"
          step="1"
          required
          value={at}
          onInput={(e) => setAt(e.currentTarget.value)}
        />
      </label>
      <label>
        Left at, if known
        <input
          name="until"
          type="datetime-local"
          step="1"
          min={at}
          value={until}
          onInput={(e) => setUntil(e.currentTarget.value)}
        />
      </label>
      {isMoved && <p class="notice">The question moves to this time, since a prediction is judged at its own.</p>}
    </Dialog>
  );
}

export function UndoVisitDialog({ visit }: { visit: VisitBody }) {
  const { address, refresh } = usePage();
  async function undo() {
    await send("DELETE", route`v1/users/${address.user}/visits`, { query: { at: visit.at, place: visit.place.id } });
    go({ ...address, real: "" }, "replaceState");
    refresh();
  }
  return (
    <Dialog name="undo" title="Undo this visit" submit="Remove the visit" onSubmit={undo}>
      <p>
        The visit to <PlaceName place={visit.place} /> on {dateOf(visit)} leaves the workspace, with the lessons that
        came of it. So does the place, if nothing else holds it.
      </p>
    </Dialog>
  );
}
