import { describe, expect, it } from "vitest";
import { visit } from "../store/samples.ts";
import { LUNCH, rankingIn, startServer } from "./harness.ts";

const STALL = { ...LUNCH, place: "stall/7?", name: "Noodle stall", category: "Street food", lat: 0.512, lon: -3.004 };

describe("a posted visit", () => {
  it("teaches the reflector, counts in the next prediction, and can be sent twice", async () => {
    const { post, get } = await startServer();
    const before = (await post("/v1/predictions", LUNCH)).body;
    const first = await post("/v1/visits", STALL);
    expect([first.status, first.body.rank, first.body.prediction.id]).toEqual([201, null, before.id]);
    expect(first.body.lessons.map(({ level }) => level)).toEqual(["activity", "location"]);

    const again = await Promise.all([1, 2, 3].map(() => post("/v1/visits", STALL)));
    expect(again.map(({ status, body }) => [status, body.recorded])).toEqual(Array(3).fill([200, false]));
    expect((await get("/v1/lessons?user=resident-1")).body.total).toBe(2);
    const lessonsAt = async (at) => (await get(`/v1/lessons?user=resident-1&at=${at}`)).body.total;
    expect([await lessonsAt(LUNCH.at), await lessonsAt("2024-01-29T12:31")]).toEqual([2, 0]);

    const after = (await post("/v1/predictions", { ...LUNCH, at: "2024-01-29T12:50", top: 100 })).body;
    expect(after.historyLength).toBe(before.historyLength + 1);
    expect(after.places.map(({ id }) => id)).toContain(STALL.place);
  });

  it("is judged against the prediction that it names, which must be about it", async () => {
    const { post } = await startServer();
    const named = (await post("/v1/predictions", LUNCH)).body.id;
    await post("/v1/predictions", { ...LUNCH, topology: "zhmf" });
    const other = await post("/v1/visits", { ...STALL, user: "resident-2", prediction: named });
    expect([other.status, other.body.error.fields]).toEqual([400, ["prediction"]]);
    expect((await post("/v1/visits", { ...STALL, prediction: named })).body.prediction.id).toBe(named);
    expect((await post("/v1/visits", { ...STALL, topology: "markov" })).body.prediction.topology).toBe("markov");
  });
});

describe("listing", () => {
  it("pages and searches users, the busiest first", async () => {
    const { get } = await startServer();
    const { total, users } = (await get("/v1/users")).body;
    expect(total).toBe(10);
    expect(users).toEqual(users.toSorted((a, b) => b.visits - a.visits));
    expect((await get("/v1/users?limit=2&offset=3")).body.users).toEqual(users.slice(3, 5));
    expect((await get("/v1/users?search=DENT-1")).body.total).toBe(2);
    expect((await get(`/v1/users/${users[0].id}`)).body).toEqual(users[0]);
    expect((await get("/v1/users/stranger")).status).toBe(404);
  });

  it("cuts a user's visits where a prediction would", async () => {
    const { get } = await startServer();
    const list = async (query) => (await get(`/v1/users/resident-1/visits?${query}`)).body.visits;
    const all = await list("limit=5000");
    expect(await list(`before=${all[20].at}&limit=3`)).toEqual(all.slice(17, 20));
    expect(await list(`from=${all[20].at}&limit=3`)).toEqual(all.slice(20, 23));
    expect(await list(`after=${all[20].at}&before=${all[24].at}&offset=1`)).toEqual(all.slice(22, 24));
    expect(await list(`before=${all[2].at}&offset=5`)).toEqual([]);
    expect(await list("limit=2&offset=1")).toEqual(all.slice(-3, -1));
  });

  it("finds places by id, name and area", async () => {
    const { get, post } = await startServer();
    await post("/v1/visits", STALL);
    const stall = { id: STALL.place, name: STALL.name, category: STALL.category, lat: 0.512, lon: -3.004, visits: 1 };
    expect((await get(`/v1/places/${encodeURIComponent(STALL.place)}`)).body).toEqual(stall);
    expect((await get("/v1/places?search=noodle")).body.places).toEqual([stall]);
    expect((await get("/v1/places?south=0.5119&north=0.5121&west=-3.0041&east=-3.0039")).body.places).toEqual([stall]);
  });

  it("finds places in a box across the antimeridian", async () => {
    const { get, post } = await startServer();
    await post("/v1/visits", { ...LUNCH, place: "suva", lat: -18.1, lon: 178.4 });
    await post("/v1/visits", { ...LUNCH, place: "apia", lat: -13.8, lon: -171.8 });
    expect((await get("/v1/places?west=170&east=-170")).body.places.map(({ id }) => id).sort()).toEqual([
      "apia",
      "suva",
    ]);
  });

  it("puts a user's own places first, and lists the categories", async () => {
    const { get, post } = await startServer();
    await post("/v1/visits", { ...STALL, user: "guest" });
    const { total, places } = (await get("/v1/places?user=guest&limit=3")).body;
    const everyone = (await get("/v1/places?limit=2")).body;
    expect(places[0]).toMatchObject({ id: STALL.place, visits: 1, userVisits: 1 });
    expect([total, places.slice(1)]).toEqual([
      everyone.total,
      everyone.places.map((one) => ({ ...one, userVisits: 0 })),
    ]);
    expect((await get("/v1/categories")).body.categories).toContain(STALL.category);
  });

  it("shows shared lessons without their user or time", async () => {
    const { get, post } = await startServer();
    await post("/v1/visits", STALL);
    const { text, body } = await get("/v1/lessons");
    expect(body.lessons).toMatchObject([{ level: "activity", actual: "Street food", at: null }]);
    expect(text).not.toMatch(/resident|stall/);
  });
});

describe("corrections", () => {
  it("removes a visit with its lessons and its place", async () => {
    const { post, get, send, whither } = await startServer();
    const before = rankingIn((await post("/v1/predictions", { user: LUNCH.user })).body);
    await post("/v1/visits", STALL);
    const remove = () => send("DELETE", `/v1/users/resident-1/visits?at=${LUNCH.at}`);
    expect((await get("/v1/places?search=noodle")).body.total).toBe(1);
    expect((await remove()).body).toEqual({ visits: 1, places: 1, lessons: 2 });
    expect([(await remove()).status, (await get("/v1/places?search=noodle")).body.total]).toEqual([404, 0]);
    expect(rankingIn(await whither.preview({ user: LUNCH.user }))).toEqual(before);
  });

  it("renames and merges places, also in listings", async () => {
    const { post, get, send } = await startServer();
    const listed = async () => (await get("/v1/places?search=cafe-")).body.places;
    const [first, second, ...rest] = await listed();
    expect((await send("PATCH", `/v1/places/${first.id}`, { name: "Mine" })).body.name).toBe("Mine");
    expect((await post(`/v1/places/${second.id}/merge`, { into: first.id })).body.visits).toBe(second.visits);
    expect(await listed()).toEqual([{ ...first, name: "Mine", visits: first.visits + second.visits }, ...rest]);
    expect((await send("PATCH", "/v1/places/nowhere", { name: "x" })).status).toBe(404);
    expect((await send("PATCH", `/v1/places/${first.id}`, {})).status).toBe(400);
  });

  it("finds and removes what a note taught, for its own user alone", async () => {
    const { post, get, send } = await startServer();
    await post("/v1/visits", { ...LUNCH, place: "home-1", note: "Water Gertrude" });
    const found = async (whose) => (await get(`/v1/lessons?search=gertrude${whose}`)).body.lessons;
    const again = { ...LUNCH, at: "2024-01-30T10:00", note: "water gertrude again!" };
    const leader = async () => (await post("/v1/predictions", again)).body.places[0].id;
    const [{ id, note }] = await found("&user=resident-1");
    expect([note, await leader()]).toEqual(["Water Gertrude", "home-1"]);
    expect([await found(""), await found("&user=resident-2")]).toEqual([[], []]);

    const remove = (user) => send("DELETE", `/v1/lessons/${encodeURIComponent(id)}?user=${user}`);
    expect([(await remove("resident-2")).status, (await remove("resident-1")).status]).toEqual([404, 200]);
    expect(await leader()).not.toBe("home-1");
  });

  it("lists and undoes an import", async () => {
    const { get, send, whither } = await startServer();
    const stay = visit("guest", "inn", Date.parse("2024-01-29T10:00Z"), { untilMs: Date.parse("2024-01-29T11:00Z") });
    const { id } = await whither.store.importVisits([[stay]], { files: ["guest.csv"] });
    expect((await get("/v1/users/guest/visits")).body.visits).toMatchObject([{ until: "2024-01-29T11:00:00Z" }]);
    expect((await get("/v1/imports")).body.imports).toMatchObject([{ id, files: ["guest.csv"], imported: 1 }]);
    expect((await send("DELETE", `/v1/imports/${id}`)).body.visits).toBe(1);
    expect((await get("/v1/users?search=guest")).body.total).toBe(0);
    expect((await send("DELETE", `/v1/imports/${id}`)).status).toBe(404);
  });
});

it("forgets a user", async () => {
  const { post, get, send } = await startServer();
  const { id } = (await post("/v1/predictions", LUNCH)).body;
  await post("/v1/visits", STALL);
  const { visits } = (await get("/v1/users/resident-1")).body;
  expect((await send("DELETE", "/v1/users/resident-1")).body).toMatchObject({ visits, lessons: 2, predictions: 1 });
  for (const path of ["/v1/users/resident-1", `/v1/predictions/${id}`, "/v1/places/stall%2F7%3F"]) {
    expect((await get(path)).status).toBe(404);
  }
  expect((await post("/v1/predictions", LUNCH)).body.historyLength).toBe(0);
  expect((await send("DELETE", "/v1/users/resident-1")).body.visits).toBe(0);
});

describe("what an operator sees", () => {
  it("describes every route in OpenAPI", async () => {
    const { get } = await startServer();
    const { paths, components } = (await get("/openapi.json")).body;
    expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(25);
    const question = paths["/v1/predictions"].post.requestBody.content["application/json"].schema;
    expect(question.required).toEqual(["user"]);
    expect(question.properties.topology.enum).toContain("full");
    expect(components.schemas.Prediction.required).toContain("places");
  });

  it("logs and counts requests with no user, place or position", async () => {
    const { get, post, log, whither } = await startServer();
    await post("/v1/predictions", LUNCH);
    await post("/v1/visits", STALL);
    await post("/v1/visits", { ...STALL, lon: null });
    for (const path of ["/v1/users/resident-1/visits?from=2024-01-29", "/v1/places/stall", "/resident-1"])
      await get(path);
    whither.observe = async () => {
      throw new Error("resident-1 was\n    at stall 0.512");
    };
    const failed = await post("/v1/visits", STALL);
    const { text: metrics } = await get("/metrics");

    expect(JSON.stringify(log) + failed.text).not.toMatch(/resident|stall|2024-01|0\.512/i);
    expect(metrics).not.toMatch(/resident-|stall/);
    expect(log.slice(1, 8).map(({ route, status }) => `${status} ${route}`)).toEqual([
      "200 /v1/predictions",
      "201 /v1/visits",
      "400 /v1/visits",
      "200 /v1/users/:id/visits",
      "404 /v1/places/:id",
      "404 unmatched",
      "500 /v1/visits",
    ]);
    expect(log[7]).toMatchObject({ level: "error", id: failed.headers.get("x-request-id"), fault: "Error" });
    expect(metrics).toContain('whither_request_seconds_count{method="POST",route="/v1/predictions",status="200"} 1');
    expect(metrics).toContain('whither_agent_seconds_count{agent="reflector",engine="local",fallback="false"} 1');
    expect(metrics).toContain('whither_visits_total{outcome="miss"} 1');
  });
});
