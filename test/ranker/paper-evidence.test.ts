import { describe, expect, it } from "vitest";
import { peerBehaviours } from "../../agents/intent-poi/peer-behaviours.ts";
import { filteredPool, poolOptionsSchema, visitingScores } from "../../agents/intent-poi/pool.ts";
import { summarise } from "../../agents/intent-poi/summary.ts";
import { activityPatterns, locationPatterns, placesInCategories } from "../../agents/zhmf/patterns.ts";
import { similarTrips } from "../../agents/zhmf/similar-trips.ts";
import { tripsUpTo } from "../../src/domain/trips.ts";
import { History } from "../../src/history/history.ts";

/** Places on one meridian, by km north of the first. */
const PLACES = {
  home: [0, "Home"],
  shop: [0.3, "Shop"],
  park: [0.6, "Park"],
  deli: [0.9, "Cafe"],
  cafe: [2, "Cafe"],
  gym: [3, "Gym"],
  work: [20, "Office"],
};

// Days of January 2024, whose 1st is a Monday, on a clock five hours behind UTC.
const moment = (day, clock) => ({
  atMs: Date.parse(`2024-01-${String(day).padStart(2, "0")}T${clock}-05:00`),
  offsetMin: -300,
});
const visit = ([user, day, clock, place]) => {
  const [km, category] = PLACES[place];
  return { user, place, ...moment(day, clock), lat: 40.7 + km / 111.195, lon: -74, category, name: null, trip: null };
};

const history = new History().add(
  [
    ["ann", 1, "07:00", "cafe"],
    ["ann", 1, "09:30", "work"],
    ["ann", 2, "19:00", "gym"],
    ["ann", 3, "08:59", "work"],
    ["ann", 3, "19:00", "gym"],
    ["ann", 6, "19:00", "gym"],
    ["ann", 6, "21:00", "home"],
    ["ann", 8, "06:00", "cafe"],
    ["ann", 14, "22:00", "home"],
    ["ann", 15, "08:00", "deli"],
    ["bo", 2, "07:29", "shop"],
    ["bo", 3, "07:30", "park"],
    ["bo", 4, "08:30", "deli"],
    ["bo", 5, "08:31", "shop"],
    ["bo", 15, "07:45", "shop"],
    ["cy", 6, "23:50", "home"],
    ["cy", 7, "08:10", "gym"],
  ].map(visit),
);
const target = moment(15, "08:00");
const view = history.before(target.atMs);
const stops = view.visitsBy("ann").last(Infinity);
const ids = (places) => places.map(({ id }) => id).join(" ");
const visited = (some) => ids(some.map(({ place }) => place));
const counted = (counts) => counts.map(([key, count]) => `${key.id ?? key} ${count}`).join(", ");
const pool = (options) => ids(filteredPool(view, "ann", target, poolOptionsSchema.parse(options)));

describe("IntentPOI", () => {
  it("has the paper's defaults", () => {
    expect(poolOptionsSchema.parse({})).toMatchObject({ size: 30, historyShare: 0.9, nearest: 50 });
  });

  it("scores visits by eq. 11", () => {
    // For Monday in the bucket 06-09, visits + Mondays + in bucket: cafe 2+2+2, work 2+1+1, gym 3+0+0, home 2+0+0.
    expect(counted(visitingScores(stops, target, 3).top(9))).toBe("cafe 6, work 4, gym 3, home 2");
    expect(counted(visitingScores(stops, null, 3).top(9))).toBe("gym 3, home 2, cafe 2, work 2");
  });

  it("filters the pool of eq. 10", () => {
    // ρB = 3 past places, then the nearest to home.
    expect(pool({ size: 5, historyShare: 0.6 })).toBe("cafe work gym home shop");
    expect(pool({ size: 4, historyShare: 0.25 })).toBe("cafe home shop park");
    // Z = 2 leaves the spatial side short.
    expect(pool({ size: 4, historyShare: 0.25, nearest: 2 })).toBe("cafe home shop work");
    expect(pool({ nearest: 3 })).toBe("cafe work gym home shop park");
  });

  it("has the three pool variants", () => {
    expect(pool({ size: 3, variant: "spatial-only" })).toBe("home shop park");
    expect(pool({ variant: "history-only" })).toBe("cafe work gym home");
    const random = pool({ nearest: 3, variant: "random" });
    expect(random).not.toBe(pool({ nearest: 3 }));
    expect(random.split(" ").sort()).toEqual(["cafe", "gym", "home", "park", "shop", "work"]);
  });

  it("summarises a history", () => {
    const { visits, hours, categories } = summarise(stops, 1);
    expect([visits, counted(hours), counted(categories)]).toEqual([9, "19 3", "Gym 3"]);
  });

  it("takes peers' visits within the window, on earlier days, across midnight too", () => {
    const options = { windowMin: 30, examples: 5 };
    expect(peerBehaviours(view, ["bo", "cy"], target, options).map(visited)).toEqual(["deli park", "gym"]);
    expect(peerBehaviours(view, ["cy"], moment(15, "00:10"), options).map(visited)).toEqual(["home"]);
  });
});

describe("ZHMF", () => {
  it("splits trips at gaps of over a day", () => {
    expect(tripsUpTo(stops.at(-1), 9, 2).map(visited)).toEqual(["cafe work", "work gym", "gym home", "cafe", "home"]);
  });

  it("counts transitions from the last category within trips", () => {
    expect(counted(activityPatterns(stops.slice(0, 6), 10).transitions)).toBe("Office 1");
  });

  it("finds the places of this hour and this area, and the usual move", () => {
    const { atThisTime, inThisArea, movement } = locationPatterns(stops, target, 10);
    expect(counted(atThisTime)).toBe("work 2, cafe 1");
    expect(counted(inThisArea)).toContain("home 2");
    expect(counted(inThisArea)).not.toContain("work");
    expect(movement.lastKm.map(Math.round)).toEqual([18, 17, 17, 3]);
  });

  it("lists the places of the planned categories by distance", () => {
    expect(ids(placesInCategories(view, stops, ["Cafe", "Office"], 9))).toBe("deli cafe work");
    expect(ids(placesInCategories(view, stops, undefined, 5))).toBe("home shop cafe gym work");
  });

  it("retrieves the most similar trip from the past, and not the one that holds the answer", () => {
    const [{ before, next }] = similarTrips(view, "ann", target, 1);
    expect([next.user, visited(before), next.place.id]).toEqual(["cy", "home", "gym"]);
  });
});
