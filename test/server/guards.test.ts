import { once } from "node:events";
import { request } from "node:http";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isOwnHost } from "../../src/server/guards.ts";
import { checkSettings, serve } from "../../src/server/serve.ts";
import { MAX_BATCH, MAX_BODY_BYTES } from "../../src/server/settings.ts";
import { LUNCH, startServer } from "./harness.ts";

const TOKEN = "a-token-for-this-test";
const JSON_TYPE = { "content-type": "application/json" };

/** `fetch` will not set a Host header or leave a body's length undeclared. The socket still goes to `url`. */
async function statusOf(url, options, body?) {
  const sent = request(url, options).on("error", () => {});
  if (body) sent.write(body);
  const [response] = await once(sent.end(), "response");
  return response.resume().statusCode;
}

describe("who may ask", () => {
  it("listens on loopback, and anywhere else only with a token", () => {
    expect(checkSettings({}).host).toBe("127.0.0.1");
    for (const host of ["localhost", "::1", "127.0.0.2"]) expect(checkSettings({ host }).host).toBe(host);
    for (const host of ["0.0.0.0", "::", "192.0.2.1", "0", "127.0.0.1.example.com"]) {
      expect(() => checkSettings({ host })).toThrow(/WHITHER_TOKEN/);
      expect(() => checkSettings({ host, token: false })).toThrow(/WHITHER_TOKEN/);
      expect(checkSettings({ host, token: TOKEN }).host).toBe(host);
    }
    expect(() => checkSettings({ host: "" })).toThrow(/"host"/);
    expect(() => checkSettings({ token: "short" })).toThrow(/"token"/);
  });

  it("answers a foreign Host with 403", async () => {
    const { url } = await startServer({ allowHost: ["Whither.example"] });
    const withHost = (host, path = "/v1/users") => statusOf(url + path, { headers: { host } });
    for (const host of ["other.example", "localhost.other.example:80", "192.0.2.1"]) {
      expect([await withHost(host), await withHost(host, "/")]).toEqual([403, 403]);
    }
    for (const host of ["localhost:9000", "[::1]:9000", "whither.example"]) expect(await withHost(host)).toBe(200);

    const open = { host: "0.0.0.0", allowHost: [] };
    expect([isOwnHost("192.0.2.1:4780", open), isOwnHost("other.example", open)]).toEqual([true, false]);
  });

  it("answers a foreign Origin with 403, and does nothing", async () => {
    const { url, send, get } = await startServer({ allowOrigin: ["https://app.example"] });
    for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"]) {
      expect((await send("DELETE", "/v1/users/resident-1", undefined, { origin })).status).toBe(403);
    }
    expect((await get("/v1/users/resident-1", { origin: url })).status).toBe(200);
    const preflight = await send("OPTIONS", "/v1/predictions", undefined, { origin: "https://app.example" });
    expect(preflight.headers.get("access-control-allow-origin")).toBe("https://app.example");
  });

  it("with a token, gives no data without it", async () => {
    const { get, send } = await startServer({ token: TOKEN });
    const { paths } = (await get("/openapi.json")).body;
    const routes = Object.entries(paths).flatMap(([path, methods]) => Object.keys(methods).map((verb) => [verb, path]));
    for (const [verb, path] of [...routes, ["get", "/metrics"], ["get", "/page.json"]]) {
      expect((await send(verb.toUpperCase(), path)).status, path).toBe(path === "/healthz" ? 200 : 401);
    }
    expect((await get("/v1/users", { authorization: `Bearer ${TOKEN}x` })).status).toBe(401);
    expect((await get("/v1/users", { authorization: `Bearer ${TOKEN}` })).status).toBe(200);
  });

  it("says so when the port is taken", async () => {
    const { url, whither } = await startServer();
    await expect(serve(whither, { port: Number(new URL(url).port) })).rejects.toThrow(/Choose another --port/);
  });
});

describe("what may be asked", () => {
  it("names the wrong field, and takes no model address, file or code", async () => {
    const { post, get } = await startServer();
    const cases = [
      ["/v1/predictions", {}, "user"],
      ["/v1/predictions", [], "body"],
      ["/v1/predictions", { ...LUNCH, at: "2024-02-30T10:00" }, "at"],
      ["/v1/predictions", { ...LUNCH, top: 0 }, "top"],
      ["/v1/predictions", { ...LUNCH, recent: [{ place: "x", at: "soon" }] }, "recent.0.at"],
      ["/v1/predictions", { ...LUNCH, topology: "./mine.js" }, "topology"],
      ["/v1/predictions", { ...LUNCH, topology: { name: "mine", steps: ["location-selector"] } }, "topology"],
      ["/v1/predictions", { ...LUNCH, baseUrl: "anywhere" }, "baseUrl"],
      ["/v1/predictions", { ...LUNCH, model: "any" }, "model"],
      ["/v1/predictions/batch", { queries: [LUNCH, { at: null }] }, "queries.1.user"],
      ["/v1/predictions/x/fork", { intention: { newPlaceProbability: 2 } }, "intention.newPlaceProbability"],
      ["/v1/visits", { ...LUNCH, place: "x", lat: 91, lon: 0 }, "lat"],
      ["/v1/visits", { ...LUNCH, place: "x", lat: 1 }, "lon"],
      [
        "/v1/predictions/batch",
        { queries: [{ ...LUNCH, recent: [{ ...LUNCH, place: "x", lon: 1 }] }] },
        "queries.0.recent.0.lon",
      ],
      ["/v1/predictions", { ...LUNCH, recent: [{ ...LUNCH, user: "other", place: "x" }] }, "recent"],
      ["/v1/forecasts", { user: "a", from: LUNCH.at, hours: 169 }, "hours"],
    ];
    for (const [path, body, field] of cases) {
      const { status, body: answer } = await post(path, body);
      expect([status, answer.error.fields]).toEqual([400, [field]]);
      expect(answer.error.message).toContain(`"${field}"`);
    }
    expect((await get("/v1/users?limit=many")).body.error.fields).toEqual(["limit"]);
  });

  it("refuses what is not JSON, and what is too large", async () => {
    const { url, post } = await startServer();
    const raw = (headers, body) => statusOf(`${url}/v1/predictions`, { method: "POST", headers }, body);
    expect(await raw(JSON_TYPE, '{"user":')).toBe(400);
    expect(await raw({ "content-type": "text/plain" }, JSON.stringify(LUNCH))).toBe(415);
    expect(await raw(JSON_TYPE, JSON.stringify(LUNCH).padEnd(MAX_BODY_BYTES))).toBe(200);
    expect(await raw(JSON_TYPE, JSON.stringify(LUNCH).padEnd(MAX_BODY_BYTES + 1))).toBe(413);
    expect(await raw({ ...JSON_TYPE, "content-length": MAX_BODY_BYTES + 1 }, "{")).toBe(413);
    const batch = await post("/v1/predictions/batch", { queries: Array(MAX_BATCH + 1).fill(LUNCH) });
    expect([batch.status, batch.body.error.fields]).toEqual([413, ["queries"]]);
  });

  it("never fails on odd input", async () => {
    const { post, get } = await startServer();
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("resident-1", "cafe-1", "__proto__", "\0"));
    const time = fc.constantFrom(LUNCH.at, "0000-01-01", "9999-12-31T23:59", "2024-01-10T08:00-23:59", "1969-12-31");
    const odd = (usual) => fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: fc.jsonValue(), weight: 1 });
    const [user, place, at] = [odd(text), odd(text), odd(time)];
    const recent = fc.array(fc.record({ place, at }), { maxLength: 2 });
    const asked = fc.oneof(
      fc.tuple(fc.constant("/v1/predictions"), fc.record({ user, at, asOf: at, recent }, { requiredKeys: ["user"] })),
      fc.tuple(fc.constant("/v1/visits"), fc.record({ user, place, at, name: odd(text) })),
      fc.tuple(fc.constant("/v1/forecasts"), fc.record({ user, from: at, recent })),
    );
    const holds = async ([path, body], id) => {
      expect((await post(path, body)).status).toBeLessThan(500);
      expect((await get(`/v1/users/${encodeURIComponent(id)}/visits`)).status).toBeLessThan(500);
    };
    await fc.assert(fc.asyncProperty(asked, text, holds), { seed: 1, numRuns: 120 });
  });
});
