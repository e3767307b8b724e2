// A step to the next visit on the page, for one person with a long history, as a multiple of the same on the demo.
// Usage, after a build and with Chromium on PATH: npx tsx bench/page.ts [VISITS]
import { seededRandom } from "../src/collections/random.ts";
import { DAY_MS, formatInstant } from "../src/domain/time.ts";
import type { Visit } from "../src/domain/visit.ts";
import { serve } from "../src/server/serve.ts";
import { openDemo } from "../src/workspace/demo.ts";
import { Whither } from "../src/workspace/whither.ts";
import { launchBrowser } from "../test/support/browser.ts";

const STEPS = 40;
const WARM_UP = 5;
const VISITS_A_DAY = 10;
const PLACES = 3000;

/** A few places take most of the visits, and the rest are a long tail. */
function longHistory(count: number): Visit[] {
  const random = seededRandom(1);
  const places = Array.from({ length: PLACES }, (_, at) => ({
    place: `place-${at}`,
    name: `Place ${at}`,
    category: `Kind ${at % 40}`,
    lat: 48.1 + random() / 5,
    lon: 11.5 + random() / 5,
  }));
  return Array.from({ length: count }, (_, at) => {
    const [day, turn] = [Math.floor(at / VISITS_A_DAY), at % VISITS_A_DAY];
    const atMs = Date.UTC(2010, 0, 1) + Math.round((day + 0.25 + (turn + random() / 2) / 16) * DAY_MS);
    return { user: "me", atMs, offsetMin: 60, trip: null, ...places[Math.floor(PLACES ** random()) - 1]! };
  });
}

const browser = await launchBrowser();

async function open(whither: Whither, user: string) {
  const server = await serve(whither, { port: 0, token: false });
  const { view } = whither.scenes.open(await whither.scenes.resolve({ user }));
  const at = formatInstant(view.visitsBy(user).at(-1 - STEPS - WARM_UP)!.atMs);
  // With motion, each agent's lamp is held lit for far longer than the work takes, which would hide it.
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce" });
  await page.goto(`${server.url}/#user=${user}&at=${at}`);
  await page.waitForSelector('body[aria-busy="false"]');
  return { whither, server, page, timesMs: [] as number[] };
}

/** From the click to the frame after the ranking, the map and the forecast are all there. */
const TIME_STEP = `new Promise((resolve) => {
  const startMs = performance.now();
  const done = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startMs)));
  new MutationObserver((_, observer) => document.body.ariaBusy === "false" && done(observer.disconnect()))
    .observe(document.body, { attributeFilter: ["aria-busy"] });
  document.getElementById("later").click();
})`;

const count = Number(process.argv[2] ?? 50_000);
const long = await Whither.open({ workspace: ":memory:" });
await long.store.addVisits([longHistory(count)]);
const sides = [await open(await openDemo(), "resident-1"), await open(long, "me")];
for (let step = -WARM_UP; step < STEPS; step++) {
  for (const { page, timesMs } of sides) {
    const elapsedMs = await page.evaluate<number>(TIME_STEP);
    if (step >= 0) timesMs.push(elapsedMs);
  }
}
const [demoMs = 0, longMs = 0] = sides.map(({ timesMs }) => timesMs.sort((a, b) => a - b)[STEPS / 2]);
console.log(`Median of ${STEPS} steps: demo ${demoMs.toFixed(0)} ms, ${count} visits ${longMs.toFixed(0)} ms`);
console.log(`Ratio: ${(longMs / demoMs).toFixed(2)}`);

await browser.close();
for (const { server, whither } of sides) await server.close(0).then(() => whither.close());
