import { useRef, useState } from "preact/hooks";
import type { Observation } from "../../../graphs/feedback-graph.ts";
import type { VisitInput } from "../../domain/visit.ts";
import { send, visitsOf } from "../api.ts";
import { withOffset } from "../clock.ts";
import { type Address, changed } from "./address.ts";
import { type Answers, queryOf } from "./answers.ts";
import { visitFrom } from "./outcome.ts";
import { go } from "./use-address.ts";

/** Stands in `real` when there was nothing to reveal. */
const NO_VISIT = "-";

/** Has the browser point at a field of the question that is empty or half filled in, if there is one. */
export const ifAskable = (action: () => unknown) => () =>
  document.querySelector<HTMLFormElement>("#question")!.reportValidity() && action();

async function neighbourOf(from: Address, direction: "earlier" | "later"): Promise<Address> {
  // With no time given, the previous visit is their last, and none comes later.
  const span = direction === "earlier" ? { before: from.at || undefined } : from.at && { after: from.at };
  const [visit] = span ? await visitsOf(from.user, { ...span, limit: 1 }) : [];
  if (!visit) throw new Error(`This user has no ${direction} visit.`);
  // A note is about one visit. Carried to the next, it would be learned as meaning that one.
  return changed(from, { at: withOffset(visit), note: "" });
}

/**
 * What a person can do. Each action ends by moving to an address. `typed` is the address with whatever has been typed
 * into the question since, so that no action works on a question that the fields no longer show.
 */
export function useActions(address: Address, typed: Address, answers: Answers) {
  const [pending, setPending] = useState(0);
  const [failure, setFailure] = useState<{ error: Error; at: string }>();
  const steps = useRef<Promise<Address>>(null);

  function whileBusy(work: () => Promise<unknown>): Promise<unknown> {
    setFailure(undefined);
    setPending((count) => count + 1);
    return work().finally(() => setPending((count) => count - 1));
  }

  /** Does what was asked, and keeps a failure on show until the next action or address. */
  const act = (work: () => Promise<unknown>) =>
    whileBusy(() => work().catch((error) => setFailure({ error, at: location.hash })));

  /** Clicks that come quicker than their answers each go on from the one before. */
  const step = (direction: "earlier" | "later") =>
    act(async () => {
      const next = (steps.current ?? Promise.resolve(typed)).then((from) => neighbourOf(from, direction));
      steps.current = next;
      await next
        .then((found) => go(found))
        .finally(() => {
          if (steps.current === next) steps.current = null;
        });
    });

  /** Stores a visit, and has the reflector learn from the prediction for it: the one on show, if that is it. */
  async function observe(question: Address, visit: Omit<VisitInput, "user">): Promise<Observation> {
    const { user, note, topology } = queryOf(question);
    const isOnShow = JSON.stringify(queryOf(question)) === JSON.stringify(queryOf(address));
    const { own } = answers;
    const judged = isOnShow && own ? { prediction: own.id, at: own.at } : { topology, note };
    return send<Observation>("POST", "v1/visits", { body: { ...visit, user, ...judged } });
  }

  /** A slow answer must not pull the person back from where they have gone since. */
  async function showReal(find: () => Promise<Address>): Promise<void> {
    const from = location.hash;
    const next = await find();
    if (location.hash !== from) return;
    answers.reloadOutcome();
    go(next);
  }

  /** Neither this nor `record` drops an edit, since the person is asking how that edit fared. */
  const reveal = (change: Partial<Address> = {}) =>
    act(() =>
      showReal(async () => {
        const question = { ...typed, edit: address.edit, ...change };
        const { user, at, edit, real } = question;
        const { visit, isAtThatTime } = at ? await visitFrom(user, at, real) : {};
        if (visit && isAtThatTime && edit === "") await observe(question, { place: visit.place.id, at: visit.at });
        return { ...question, real: visit?.place.id ?? NO_VISIT };
      }),
    );

  /** A visit at a time of its own moves the question there. A failure is the caller's to show. */
  const record = (visit: Omit<VisitInput, "user">) =>
    showReal(async () => {
      const question = { ...typed, edit: address.edit, at: visit.at };
      const { prediction } = await observe(question, visit);
      const at = visit.at === address.at ? visit.at : withOffset({ ...prediction, at: prediction.at! });
      return { ...question, at, real: visit.place };
    });

  const actionError = failure?.at === location.hash ? failure.error : undefined;
  return {
    whileBusy,
    act,
    step,
    reveal,
    record,
    isPending: pending > 0,
    actionError,
    clearError: () => setFailure(undefined),
  };
}
