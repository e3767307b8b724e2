import * as Plot from "@observablehq/plot";
import { html, raw } from "hono/html";
import { parseHTML } from "linkedom";
import type { Markup } from "./layout.ts";

/** A phone's width, so that no plot's text shrinks there. Wider pages set several side by side. */
export const WIDTH = 380;

export interface Chart extends Plot.PlotOptions {
  title: string;
  note: string;
}

/** Draws a plot as plain SVG, so that the page needs no script for it. */
export function figure({ title, note, ...options }: Chart): Markup {
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    ariaLabel: title,
    style: { fontSize: "12px" },
    ...{ width: WIDTH, height: 300, marginTop: 28, marginBottom: 40, marginLeft: 44, color: { type: "identity" } },
    ...options,
  });
  svg.setAttribute("role", "img");
  return html`<figure><figcaption><b>${title}</b> ${note}</figcaption>${raw(svg.outerHTML)}</figure>`;
}
