import type { Decision } from "../domain/blackboard.ts";
import type { Categories, Intention, Profile, RecalledLesson } from "../domain/decisions.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import { button, byId, type Child, el, fill, meter } from "./dom.ts";
import { titleOf } from "./words.ts";

const CATEGORIES_SHOWN = 3;

function categoryBars(categories: Categories): HTMLElement {
  const rows = categories
    .slice(0, CATEGORIES_SHOWN)
    .map(({ category, probability }) =>
      el("li", el("span", category), meter(probability), el("span.figure", formatPercent(probability))),
    );
  return el("ul.bars", ...rows);
}

function recalled(lessons: RecalledLesson[]): Child[] {
  if (lessons.length === 0) return [el("p.muted", "No lesson applies.")];
  return lessons.map(({ text, similarity }) =>
    el("p.lesson", el("b", `Recalled, ${formatPercent(similarity)} alike`), text),
  );
}

function describeProfile({ summary, peers }: Profile): Child[] {
  return [el("p", summary), el("p.muted", `${counted(peers.length, "similar user")}, who stay anonymous.`)];
}

/** What each agent decided, in the order in which they spoke. */
export class Thoughts {
  readonly #list = byId("thoughts");
  readonly #onEdit: (intention: Intention) => void;

  constructor(onEdit: (intention: Intention) => void) {
    this.#onEdit = onEdit;
  }

  clear(): void {
    fill(this.#list);
  }

  /** Drops what came after an agent, and shows the person's edit as that agent's decision. */
  rewindTo(agent: string, intent: Intention): void {
    const turn = this.#mutexOf(agent).at(-1)!;
    while (turn.nextSibling) turn.nextSibling.remove();
    fill(this.#bodyOf(agent), ...this.#describe({ intent }));
  }

  show(event: TraceEvent): void {
    if (event.type === "agent-start") {
      const earlier = this.#mutexOf(event.agent).length;
      const attempt = earlier > 0 && el("span.muted", `attempt ${earlier + 1}`);
      const item = el("li", el("h3", titleOf(event.agent), attempt), el("div.thought", el("p.tokens")));
      item.dataset.agent = event.agent;
      this.#list.append(item);
    }
    if (event.type === "token") this.#bodyOf(event.agent).firstElementChild?.append(event.text);
    if (event.type === "agent-end") {
      const fallback = event.fallback && el("p.notice", `Fell back to the local engine: ${event.fallback}`);
      fill(this.#bodyOf(event.agent), ...this.#describe(event.decision), fallback);
    }
  }

  #mutexOf(agent: string): Element[] {
    return [...this.#list.querySelectorAll<HTMLElement>(":scope > li")].filter((item) => item.dataset.agent === agent);
  }

  #bodyOf(agent: string): Element {
    return this.#mutexOf(agent).at(-1)!.lastElementChild!;
  }

  #describe({ profile, intent, plan, ranking, critique, notes }: Decision): Child[] {
    const parts: Child[] = [];
    if (critique) {
      const verdict = critique.verdict === "retry" ? el("b.retry", "Sent back. ") : el("b.accept", "Accepted. ");
      return [el("p", verdict, critique.reason)];
    }
    if (profile) parts.push(...describeProfile(profile));
    if (intent) {
      parts.push(
        el("p", intent.summary),
        el("ul.reasons", ...intent.rationale.map((reason) => el("li", reason))),
        button("button.small.edit", () => this.#onEdit(intent), "Edit the intention"),
      );
    }
    if (plan) parts.push(categoryBars(plan.categories), ...recalled(plan.lessons));
    if (ranking) parts.push(el("p", `Weighed ${counted(ranking.poolSize, "place")}.`), ...recalled(ranking.lessons));
    if (notes) parts.push(el("p.tokens", JSON.stringify(notes)));
    return parts;
  }
}
