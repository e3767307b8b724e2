import { useCallback, useLayoutEffect, useMemo, useReducer } from "preact/hooks";

export interface Loaded<Value> {
  value?: Value;
  error?: Error;
  isLoading: boolean;
}

/** A number, and a way to raise it. As part of a key, it has something loaded again. */
export function useCounter(): [number, () => void] {
  const [count, dispatch] = useReducer<number, null>((count) => count + 1, 0);
  return [count, useCallback(() => dispatch(null), [])];
}

/**
 * A value that is loaded for a key, or not at all without one. A new key cancels the old load and drops its value in
 * the same render, so an answer is never shown beside another question. `report` shows a value that is still growing.
 */
export function useLoad<Value>(
  key: unknown[] | false | undefined,
  load: (signal: AbortSignal, report: (value: Value) => void) => Promise<Value>,
): Loaded<Value> {
  const [, render] = useCounter();
  const name = key ? JSON.stringify(key) : undefined;
  const loaded = useMemo<Loaded<Value>>(() => ({ isLoading: name !== undefined }), [name]);
  useLayoutEffect(() => {
    if (!loaded.isLoading) return;
    const cancel = new AbortController();
    const update = (change: Partial<Loaded<Value>>) => {
      if (cancel.signal.aborted) return;
      Object.assign(loaded, change);
      render();
    };
    load(cancel.signal, (value) => update({ value })).then(
      (value) => update({ value, isLoading: false }),
      (error) => update({ error, isLoading: false }),
    );
    return () => cancel.abort();
  }, [loaded]);
  return loaded;
}
