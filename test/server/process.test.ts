import { execFile } from "node:child_process";
import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { formatInstant } from "../../src/domain/time.ts";
import { forecast } from "../../src/forecast/forecast.ts";
import { serve } from "../../src/server/serve.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { clientOf, LUNCH, openCity, rankingIn, spawnServer } from "./harness.ts";

const cli = async (...args) => JSON.parse((await promisify(execFile)(process.execPath, [CLI, ...args])).stdout);

it("ranks alike from the command line, the library and HTTP, also after another process imports", async () => {
  const workspace = scratchFolder();
  const whither = await openCity({ workspace });
  const common = ["--workspace", workspace, "--json"];
  const server = await spawnServer("serve", "--workspace", workspace);
  const before = (await server.post("/v1/predictions", LUNCH)).body;

  const file = join(workspace, "more.csv");
  writeFileSync(file, "user,place,time\nresident-1,gym-2,2024-01-29T11:45:00Z\n");
  await cli("import", file, ...common);

  const overHttp = (await server.post("/v1/predictions", LUNCH)).body;
  expect(overHttp.historyLength).toBe(before.historyLength + 1);
  expect(rankingIn(overHttp)).toHaveLength(10);
  expect(rankingIn(await whither.predict(LUNCH))).toEqual(rankingIn(overHttp));
  expect(rankingIn(await cli("predict", "--user", LUNCH.user, "--at", LUNCH.at, ...common))).toEqual(
    rankingIn(overHttp),
  );
  expect(await cli("forecast", "--user", LUNCH.user, "--from", LUNCH.at, "--hours", "12", ...common)).toEqual(
    await forecast(whither, { user: LUNCH.user, from: LUNCH.at, hours: 12 }),
  );

  server.child.kill("SIGTERM");
  expect(await server.exited).toEqual([0, null]);
  const events = server
    .log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).event);
  expect(events).toEqual(["listening", "request", "request", "stopped"]);
});

it("makes a token unless told not to, and keeps it for the workspace's owner alone", async () => {
  const workspace = scratchFolder();
  const file = join(workspace, "token");
  const whither = await openCity({ workspace });
  const { url, token, link, get, log } = await spawnServer("serve", "--workspace", workspace);
  expect([(await clientOf(url).get("/v1/users")).status, (await get("/v1/users")).status]).toEqual([401, 200]);
  expect([link, readFileSync(file, "utf8")]).toEqual([`${url}/#token=${token}`, `${token}\n`]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(log()).not.toContain(token);

  const tokenAtNextStart = async () => {
    const server = await serve(whither, { port: 0 });
    await server.close();
    return server.token;
  };
  expect(await tokenAtNextStart()).toBe(token);
  chmodSync(file, 0o644);
  expect([await tokenAtNextStart(), statSync(file).mode & 0o777]).toEqual([expect.not.stringContaining(token), 0o600]);

  const open = await spawnServer("serve", "--workspace", workspace, "--no-token");
  expect([open.token, (await open.get("/v1/users")).status]).toEqual([undefined, 200]);
});

it("shares its port among processes, which count together and stop together", async () => {
  const workspace = scratchFolder();
  const { url, post, get, child, exited, log } = await spawnServer(
    "serve",
    "--workspace",
    workspace,
    "--processes",
    "3",
  );
  const answers = await Promise.all(Array.from({ length: 24 }, () => post("/v1/predictions", LUNCH)));
  for (const { body } of answers) expect((await get(`/v1/predictions/${body.id}`)).body).toEqual(body);
  for (const { text } of await Promise.all(Array.from({ length: 6 }, () => get("/metrics")))) {
    expect(text).toContain('whither_request_seconds_count{method="POST",route="/v1/predictions",status="200"} 24');
  }
  const taken = cli("serve", "--workspace", workspace, "--processes", "2", "--port", new URL(url).port);
  await expect(taken).rejects.toMatchObject({ stderr: expect.stringMatching(/^whither: Cannot listen.*\n$/) });

  // The event comes only once every process has let go of the server's stdout.
  child.kill("SIGINT");
  expect(await exited).toEqual([0, null]);
  expect(log().match(/"(listening|stopped)"/g)).toHaveLength(2);
});

it("loses no acknowledged visit when it is killed under a write load", async () => {
  const workspace = scratchFolder();
  const acknowledged = [];
  let sent = 0;
  for (const killAfter of [30, 150]) {
    const { post, child, exited } = await spawnServer("serve", "--workspace", workspace);
    const write = async () => {
      for (;;) {
        const visit = { user: "writer", place: `place-${sent % 7}`, at: formatInstant(1.7e12 + sent++ * 60_000) };
        const answer = await post("/v1/visits", visit).catch(() => undefined);
        if (!answer) return;
        expect(answer.status).toBe(201);
        if (acknowledged.push(visit.at) === killAfter) child.kill("SIGKILL");
      }
    };
    await Promise.all(Array.from({ length: 16 }, write));
    expect(await exited).toEqual([null, "SIGKILL"]);
  }
  const { get } = await spawnServer("serve", "--workspace", workspace);
  const stored = new Set((await get("/v1/users/writer/visits?limit=5000")).body.visits.map(({ at }) => at));
  expect(acknowledged.length).toBeGreaterThanOrEqual(150);
  expect(acknowledged.filter((at) => !stored.has(at))).toEqual([]);
});
