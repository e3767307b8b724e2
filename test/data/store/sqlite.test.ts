import { join } from "node:path";
import { storeConformance } from "./conformance.ts";
import { scratch } from "./samples.ts";

storeConformance(() => join(scratch(), "workspace"));
