import type { ComponentChildren } from "preact";
import type { PlaceBody } from "../server/schemas.ts";
import { usePage } from "./state/page.ts";
import { nameOf, tagOf, withNames } from "./words.ts";

/** A bar that is filled to a probability. */
export const Meter = ({ share }: { share: number }) => <span class="meter" style={{ "--share": String(share) }} />;

export function PlaceName({ place }: { place: PlaceBody }) {
  const tag = tagOf(place);
  return (
    <span>
      <b class="name">{nameOf(place)}</b>
      {tag && <span class="muted short-id"> {tag}</span>}
    </span>
  );
}

/** An agent's words, with names for the places that it knew only by id. */
export const Prose = ({ text }: { text: string }) => <>{withNames(text, usePage().places)}</>;

export function Failure({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="failure" role="alert">
      {error.message}
    </p>
  ) : null;
}

interface ActionProps {
  onClick: () => void;
  /** Unlike `disabled`, this keeps the keyboard's focus while the agents run. */
  isOff?: boolean;
  id?: string;
  class?: string;
  /** For a button whose text alone does not say what it does. */
  label?: string;
  children: ComponentChildren;
}

export function Action({ onClick, isOff, label, ...rest }: ActionProps) {
  const act = isOff ? undefined : () => onClick();
  return <button type="button" aria-disabled={isOff} aria-label={label} title={label} onClick={act} {...rest} />;
}
