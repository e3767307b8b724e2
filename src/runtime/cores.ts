import { availableParallelism, totalmem } from "node:os";

/** How many busy processes of this size the machine can run at once. */
export function roomForProcesses(bytesEach: number): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(1, Math.min(availableParallelism(), Math.floor(memory / bytesEach)));
}
