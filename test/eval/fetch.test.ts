import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync, zipSync } from "fflate";
import { afterAll, expect, test } from "vitest";
import { PUBLIC_DATASETS } from "../../src/datasets/catalogue.ts";
import { fetchDataset } from "../../src/datasets/fetch-dataset.ts";
import { scratchPaths } from "../support/scratch.ts";

const path = scratchPaths();
const rows = (count: number) => Buffer.from("a\tb\n".repeat(count));
const zipOf = (nyc: number, tokyo?: number) =>
  zipSync(
    {
      "dataset_tsmc2014/dataset_TSMC2014_NYC.txt": rows(nyc),
      ...(tokyo && { "dataset_tsmc2014/dataset_TSMC2014_TKY.txt": rows(tokyo) }),
    },
    { level: 0 },
  );
const BODIES: Record<string, Uint8Array> = {
  "/whole": zipOf(227_428, 573_703),
  "/short": zipOf(227_428, 5),
  "/half": zipOf(227_428),
  "/page": Buffer.from("<html>Moved</html>"),
  "/gz": gzipSync(rows(3).subarray(0, -1)),
};

let requests = 0;
const server = createServer(({ url }, response) => {
  requests++;
  const body = BODIES[url!];
  if (url === "/cut") response.writeHead(200, { "content-length": 999 }).write("PK", () => response.destroy());
  else response.writeHead(body ? 200 : 404, { "content-length": body?.length ?? 0 }).end(body);
}).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close());
const at = (route: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}${route}`;

test("a zip is fetched with progress, checked, and not fetched twice", async () => {
  const dataset = { ...PUBLIC_DATASETS.foursquare, url: at("/whole") };
  let share = 0;
  const files = await fetchDataset(dataset, path("whole"), (_, done, total) => {
    share = done / total;
  });
  expect([share, ...files.map((file) => file.rows)]).toEqual([1, 227_428, 573_703]);
  expect(readdirSync(path("whole"))).toEqual(["dataset_TSMC2014_NYC.txt", "dataset_TSMC2014_TKY.txt"]);
  const before = requests;
  expect(await fetchDataset(dataset, path("whole"))).toEqual(files);
  writeFileSync(files[0]!.path, "edited\n");
  await expect(fetchDataset(dataset, path("whole"))).rejects.toThrow(/has 1 rows.*Move /);
  expect(requests).toBe(before);
});

test("a gzip is unpacked, and a last row with no line end counts", async () => {
  await fetchDataset({ ...PUBLIC_DATASETS.gowalla, url: at("/gz"), files: [{ name: "g.txt", rows: 3 }] }, path("gz"));
  expect(readFileSync(path("gz/g.txt"), "utf8")).toBe("a\tb\na\tb\na\tb");
});

test.each([
  ["/short", /TKY.txt has 5 rows, where the published file has 573,703/, 1e8],
  ["/half", /holds no dataset_TSMC2014_TKY.txt/, 1e8],
  ["/page", /holds no dataset_TSMC2014_NYC.txt/, 1e8],
  ["/gone", /answered 404.*--url/, 1e8],
  ["/cut", /could not be fetched/, 1e8],
  ["/whole", /larger than 1 MB/, 1e6],
])("%s is refused, and leaves nothing behind", async (route, message, maxBytes) => {
  const folder = path(`bad-${route.slice(1)}`);
  await expect(fetchDataset({ ...PUBLIC_DATASETS.foursquare, url: at(route), maxBytes }, folder)).rejects.toThrow(
    message,
  );
  expect(readdirSync(folder)).toEqual([]);
});
