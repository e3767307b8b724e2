import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Action, Failure } from "../parts.tsx";
import { formatAddress } from "../state/address.ts";
import { usePage } from "../state/page.ts";

const OpenDialog = createContext<(dialog?: VNode) => void>(() => {});

/** Opens a dialog, or with nothing closes it. */
export const useDialog = () => useContext(OpenDialog);

/** A dialog is about the address at which it was opened, and closes when that changes. */
export function DialogHost({ children }: { children: ComponentChildren }) {
  const [dialog, setDialog] = useState<VNode>();
  useLayoutEffect(() => setDialog(undefined), [formatAddress(usePage().address)]);
  return (
    <OpenDialog value={setDialog}>
      {children}
      {dialog}
    </OpenDialog>
  );
}

interface Props {
  /** Gives the dialog and its form their ids. */
  name: string;
  title: string;
  /** The text of the button that submits. Without it there is only something to read. */
  submit?: string;
  /** If it fails, the dialog stays open, with its fields as they were and the reason under them. */
  onSubmit?: () => unknown;
  onClose?: () => void;
  children: ComponentChildren;
}

export function Dialog({ name, title, submit, onSubmit, onClose, children }: Props) {
  const open = useDialog();
  const { whileBusy } = usePage();
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [attempt, setAttempt] = useState<{ isPending?: boolean; error?: Error }>({});
  const close = onClose ?? (() => open());
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing, unlike removal, hands the focus back.
    return () => element.close();
  }, []);
  useLayoutEffect(
    () => dialog.current!.querySelector(".failure")?.scrollIntoView({ block: "nearest" }),
    [attempt.error],
  );

  function trySubmit(event: Event) {
    event.preventDefault();
    if (attempt.isPending) return;
    setAttempt({ isPending: true });
    whileBusy(async () => onSubmit?.()).then(close, (error) => setAttempt({ error }));
  }

  return (
    <dialog id={`${name}-dialog`} ref={dialog} aria-labelledby={titleId} onClose={close}>
      <form id={`${name}-form`} onSubmit={trySubmit} onInput={() => attempt.error && setAttempt({})}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Failure error={attempt.error} />
        <div class="actions">
          <Action class="cancel" onClick={close}>
            {submit ? "Cancel" : "Close"}
          </Action>
          {submit && (
            <button type="submit" class="primary" aria-disabled={attempt.isPending}>
              {submit}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
