import { useId } from "preact/hooks";
import type { PlaceDetails } from "../../domain/visit.ts";
import { loadCategories } from "../state/setup.ts";
import { useLoad } from "../state/use-load.ts";
import { folded } from "../words.ts";

const MAX_LENGTH = 256;

/** A place's details as they stand in a form. */
export type PlaceForm = Record<keyof PlaceDetails, string>;

export const useCategories = () => useLoad([], loadCategories).value ?? [];

/** The details that were filled in. A category takes the workspace's spelling, so "gym" makes no second Gym. */
export function detailsIn({ name, category, lat, lon }: PlaceForm, known: string[]): Partial<PlaceDetails> {
  if ((lat === "") !== (lon === "")) throw new Error("Give both a latitude and a longitude, or neither.");
  const spelled = known.includes(category) ? category : known.find((other) => folded(other) === folded(category));
  return {
    name: name.trim() || undefined,
    category: spelled ?? (category.trim() || undefined),
    ...(lat !== "" && { lat: Number(lat), lon: Number(lon) }),
  };
}

interface CategoryProps {
  id?: string;
  label: string;
  known: string[];
  value: string;
  onType: (value: string) => void;
}

export function CategoryField({ id, label, known, value, onType }: CategoryProps) {
  const list = useId();
  return (
    <>
      <label>
        {label}
        <input
          id={id}
          name="category"
          list={list}
          autocomplete="off"
          maxLength={MAX_LENGTH}
          value={value}
          onInput={(e) => onType(e.currentTarget.value)}
        />
      </label>
      <datalist id={list}>
        {known.map((category) => (
          <option key={category} value={category} />
        ))}
      </datalist>
    </>
  );
}

export function PlaceFields({
  form,
  known,
  onChange,
}: {
  form: PlaceForm;
  known: string[];
  onChange: (form: PlaceForm) => void;
}) {
  const bound = (name: keyof PlaceForm) => ({
    name,
    value: form[name],
    onInput: (event: { currentTarget: HTMLInputElement }) => onChange({ ...form, [name]: event.currentTarget.value }),
  });
  return (
    <div class="pair">
      <label>
        Name
        <input maxLength={MAX_LENGTH} autocomplete="off" {...bound("name")} />
      </label>
      <CategoryField
        label="Category"
        known={known}
        value={form.category}
        onType={(category) => onChange({ ...form, category })}
      />
      <label>
        Latitude
        <input type="number" step="any" min="-90" max="90" {...bound("lat")} />
      </label>
      <label>
        Longitude
        <input type="number" step="any" min="-180" max="180" {...bound("lon")} />
      </label>
    </div>
  );
}
