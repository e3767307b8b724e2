import fc from "fast-check";
import { HOUR_MS } from "../../src/domain/time.ts";

export const START_MS = Date.parse("2024-03-04T00:00:00Z");

/** Small, crowded logs: shared instants, shared coordinates, and rows that disagree about their place. */
export const visitArbitrary = (fromHour, toHour) =>
  fc
    .record({
      user: fc.constantFrom("a", "b", "c", "d"),
      place: fc.nat(24),
      hour: fc.integer({ min: fromHour, max: toHour }),
      north: fc.nat(6),
      east: fc.nat(6),
      category: fc.constantFrom("Cafe", "Gym", "Office", "Bar", null),
      offsetMin: fc.constantFrom(0, 0, 0, 60),
    })
    .map(({ user, place, hour, north, east, category, offsetMin }) => ({
      user,
      place: `p${place}`,
      atMs: START_MS + hour * HOUR_MS,
      offsetMin,
      lat: 51.5 + north * 0.01,
      lon: -0.1 + east * 0.01,
      category,
      name: null,
      trip: null,
    }));

export const logArbitrary = (fromHour, toHour, minLength = 0) =>
  fc.uniqueArray(visitArbitrary(fromHour, toHour), {
    minLength,
    maxLength: minLength + 60,
    size: "max",
    selector: ({ user, place, atMs }) => `${user} ${place} ${atMs}`,
  });
