import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { fieldValueFor, fieldValueOf } from "../clock.ts";
import { useActions } from "./actions.ts";
import { type Address, changed } from "./address.ts";
import { useAnswers } from "./answers.ts";
import { openingQuestion, useSetup } from "./setup.ts";
import { go, useAddress } from "./use-address.ts";
import { useCounter, useLoad } from "./use-load.ts";

type Fields = Pick<Address, "user" | "at" | "note">;

/** Whether two values of a datetime-local field are one time. A field leaves out seconds that are zero. */
export const isSameClock = (one: string, other: string) => Object.is(Date.parse(`${one}Z`), Date.parse(`${other}Z`));

/** The address, what follows from it, and what can be done about it. */
export function usePageState() {
  const [revision, refresh] = useCounter();
  const given = useAddress(refresh);
  const loaded = useSetup(revision);
  const setup = loaded.value;
  const address = { ...given, topology: given.topology || (setup?.topologies[0]?.name ?? "") };
  const opening = useLoad(setup && given.user === "" && [given, revision], async (signal) =>
    go({ ...address, ...(await openingQuestion(setup!, signal)) }, "replaceState"),
  );
  const answers = useAnswers(address, setup, revision);

  // What has been typed and not yet asked. It belongs to one address, and any move drops it.
  const [draft, setDraft] = useState<{ of?: Address; fields?: Partial<Fields> }>({});
  const drafted = draft.of === given ? draft.fields : {};
  const clock = answers.asked ? fieldValueOf(answers.asked) : fieldValueFor(address.at, answers.last?.offsetMin);
  const fields: Fields = { user: address.user, at: clock, note: address.note, ...drafted };
  // A field holds no offset and no milliseconds, so the address's own time stands until the field is changed.
  const isSameTime = fields.user === address.user && isSameClock(fields.at, clock);
  const typed = changed(address, {
    user: fields.user,
    note: fields.note.trim(),
    ...(!isSameTime && { at: fields.at }),
  });

  const actions = useActions(address, typed, answers);
  const { past, original, edited, outcome } = answers;
  return {
    ...answers,
    ...actions,
    address,
    typed,
    fields,
    setup,
    revision,
    type: (change: Partial<Fields>) => setDraft({ of: given, fields: { ...drafted, ...change } }),
    /** Asks what the fields show, with a change. */
    ask: (change: Partial<Address> = {}) => go(changed(typed, change)),
    /** Computes everything again, after a failure or a correction to the workspace. */
    refresh() {
      actions.clearError();
      refresh();
    },
    isBusy: loaded.isLoading || opening.isLoading || answers.isLoading || actions.isPending,
    /** The first failure that stands between the person and their answer. A rival and a forecast show their own. */
    error: [loaded, opening, original, past, edited, outcome].find(({ error }) => error)?.error,
  };
}

export const PageContext = createContext<ReturnType<typeof usePageState> | undefined>(undefined);

export const usePage = () => useContext(PageContext)!;
