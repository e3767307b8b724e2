import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;
let resumedMs = 0;

/**
 * Lets the event loop turn if it has been a while. The local engine and SQLite never wait, so without this a server's
 * other requests, and signals, would go unheard until the work was done. It is cheap enough to call between any two steps.
 */
export async function giveWay(): Promise<void> {
  if (performance.now() - resumedMs < SLICE_MS) return;
  // Twice, since work that began with a request reaches the first before the loop has looked for others.
  await nextTurn();
  await nextTurn();
  resumedMs = performance.now();
}

const ITEMS_PER_CHECK = 500;

/** `forEach` for a long list of small jobs. */
export async function forEachInSlices<Item>(items: Iterable<Item>, job: (item: Item) => void): Promise<void> {
  let done = 0;
  for (const item of items) {
    job(item);
    if (++done % ITEMS_PER_CHECK === 0) await giveWay();
  }
}
