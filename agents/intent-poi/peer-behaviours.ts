import { hoursApart, localDay, localHour, type Moment } from "../../src/domain/time.ts";
import type { Stop, View } from "../../src/domain/view.ts";

/**
 * Each peer's latest visits within `windowMin` of the target's time of day, latest first. The paper's window is
 * around the target's instant, half of which is the future, so it is laid on earlier days.
 */
export function peerBehaviours(
  view: View,
  peers: string[],
  target: Moment,
  { windowMin, examples }: { windowMin: number; examples: number },
): Stop[][] {
  const hour = localHour(target);
  const day = localDay(target);
  return peers.map((peer) => {
    const found: Stop[] = [];
    for (let stop = view.visitsBy(peer).at(-1); stop && found.length < examples; stop = stop.previous) {
      if (stop.day < day && Math.round(hoursApart(stop.hour, hour) * 3600) <= windowMin * 60) found.push(stop);
    }
    return found;
  });
}
