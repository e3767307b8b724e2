import { counted } from "../../domain/wording.ts";
import { usePage } from "./page.ts";

export type Side = "own" | "rival";

/** One of the two runs that the page can show. */
export function useSide(side: Side) {
  const { address, setup, entries, original, edited, rival, outcome } = usePage();
  const outlineOf = (wanted: string) => setup?.topologies.find(({ name }) => name === wanted);
  if (side === "rival") {
    return { outline: outlineOf(address.rival), entries: rival.value?.entries ?? [], isRunning: rival.isLoading };
  }
  const lessons = address.edit ? 0 : outcome.value?.lessons.length;
  return {
    outline: outlineOf(address.topology),
    entries,
    isRunning: original.isLoading || edited.isLoading,
    /** What the reflector made of the real visit. */
    learned: lessons ? counted(lessons, "lesson") : undefined,
  };
}
