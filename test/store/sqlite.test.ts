import { join } from "node:path";
import { test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { storeConformance } from "./conformance/index.ts";
import { expectForgotten } from "./forgetting.ts";

storeConformance(() => join(scratchFolder(), "workspace"));

test("after forget, no byte in the folder gives the user or their own place away", async () => {
  const folder = scratchFolder();
  await expectForgotten(folder, folder);
});
