/** Text that is already HTML. Anything else is escaped on its way into a page. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (typeof content === "number") return String(Number(content.toFixed(1)));
  return content === false ? "" : content.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** A template in which every value is text, unless it is Markup. Numbers are taken for pixels, and rounded. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((text, part, at) => text + render(values[at - 1]!) + part));
}
