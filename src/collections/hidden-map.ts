/**
 * Like a WeakMap, but each value is kept on its owner, unseen by JSON. V8 moves every value of a WeakMap to the old
 * generation, which is costly for large values that live for one prediction.
 */
export class HiddenMap<Owner extends object, Value> {
  readonly #key = Symbol();

  get(owner: Owner): Value | undefined {
    return Reflect.get(owner, this.#key) as Value | undefined;
  }

  set(owner: Owner, value: Value): void {
    Object.defineProperty(owner, this.#key, { value });
  }
}
