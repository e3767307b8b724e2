import type { OutputKind } from "../../output/target.ts";

/** Apart from the pages, so that a path can be checked without loading the plotting library. */
export const REPORT: OutputKind = { name: "a report", opening: /^<!doctype html>[\s\S]{0,600}<title>Whither: / };
