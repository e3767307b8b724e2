import { route, send } from "../api.ts";
import { Action, Prose } from "../parts.tsx";
import { usePage } from "../state/page.ts";

interface Props {
  title: string;
  lesson: { id?: string; text: string };
  onUndone: () => void;
}

/** A lesson, which can be undone if the server says which it is. Another user's shared lesson has no id. */
export function Lesson({ title, lesson: { id, text }, onUndone }: Props) {
  const { act } = usePage();
  const undo = () => act(() => send("DELETE", route`v1/lessons/${id!}`).then(onUndone));
  return (
    <p class="lesson">
      <b>{title}</b>
      <Prose text={text} />
      {id && (
        <Action class="link" label="Undo this lesson" onClick={undo}>
          Undo
        </Action>
      )}
    </p>
  );
}
