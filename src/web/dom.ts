export type Child = Node | string | false | null | undefined;

const present = (children: Child[]) => children.filter((child) => child instanceof Node || typeof child === "string");

/**
 * Makes an element from "tag.class.class". Strings become text nodes, and nothing on this page parses markup, so a
 * place's name or a model's words can only ever be text.
 */
export function el(selector: string, ...children: Child[]): HTMLElement {
  const [tag = "div", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  element.append(...present(children));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...present(children));
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function button(selector: string, onClick: () => void, ...children: Child[]): HTMLElement {
  return Object.assign(el(selector, ...children), { type: "button", onclick: onClick });
}

/** A bar that is filled to a probability. */
export function meter(probability: number): HTMLElement {
  const bar = el("span.meter");
  bar.style.setProperty("--share", String(probability));
  return bar;
}

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
