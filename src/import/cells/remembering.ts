import { detached } from "../../collections/strings.ts";

const MAX_ANSWERS = 100_000;

/** Remembers answers, as a file repeats few days, offsets and keys. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let answer = known.get(text);
    if (answer === undefined) {
      answer = compute(text);
      if (known.size < MAX_ANSWERS && text.length < 256) known.set(detached(text), answer);
    }
    return answer;
  };
}
