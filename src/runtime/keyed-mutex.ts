/** Runs jobs with the same key one after another, whether or not the earlier ones fail. */
export class KeyedMutex<Key> {
  readonly #last = new Map<Key, Promise<unknown>>();

  run<T>(key: Key, job: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(job, job).finally(() => {
      if (this.#last.get(key) === result) this.#last.delete(key);
    });
    this.#last.set(key, result);
    return result;
  }
}
