import { join } from "node:path";
import { test } from "vitest";
import { storeConformance } from "./conformance.ts";
import { expectForgotten } from "./forgetting.ts";
import { scratch } from "./samples.ts";

storeConformance(() => join(scratch(), "workspace"));

test("after forget, no byte in the folder gives the user or their own place away", async () => {
  const folder = scratch();
  await expectForgotten(folder, folder);
});
