import type { Message } from "../domain/prompt.ts";
import type { Transcript, TranscriptEntry } from "../domain/transcript.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import { describeDecision, labelOfStep } from "./trace-view.ts";

const LEADERS_SHOWN = 3;

interface Branch {
  /** It may have several lines. */
  text: string;
  children?: Branch[];
}

function draw(branches: Branch[]): string[] {
  return branches.flatMap(({ text, children = [] }, index) => {
    const [fork, trunk] = index === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    const [first, ...rest] = text.split("\n");
    return [fork + first, ...[...rest, ...draw(children)].map((line) => (trunk + line).trimEnd())];
  });
}

/** A repair or a round of tools repeats the conversation so far, so only what Whither adds to it is shown. */
function newIn(messages: Message[]): Message[] {
  const added = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return added.filter(({ role }) => role !== "tool");
}

function branchOf(exchange: TranscriptEntry["exchanges"][number]): Branch {
  const said = (text: string) => (text ? [{ text }] : []);
  if (exchange.type === "prompt") {
    const { name, model, repair, messages } = exchange;
    const children = newIn(messages).map(({ role, content }) => ({ text: `[${role}] ${content}` }));
    return { text: `${repair > 0 ? `repair ${repair} of` : "prompt"} "${name}" to ${model}`, children };
  }
  if (exchange.type === "tool-call") {
    return { text: `tool ${exchange.name}(${JSON.stringify(exchange.args)})`, children: said(exchange.result) };
  }
  const { text, tokens, cached, fault } = exchange;
  const facts = [counted(tokens, "token"), cached && "cached", fault && `unusable: ${fault}`];
  return { text: `reply: ${facts.filter(Boolean).join(", ")}`, children: said(text) };
}

function stepOf(entry: TranscriptEntry): Branch {
  const { skipped, engine, model, tokens, elapsedMs, decision, inputs = {} } = entry;
  const name = labelOfStep({ ...entry, path: [] });
  if (skipped !== undefined) return { text: `${name}: skipped. ${skipped}` };
  const facts = decision
    ? [engine, model, tokens && counted(tokens, "token"), `${elapsedMs?.toFixed(1)} ms`]
    : ["unfinished"];
  const slots = Object.entries(inputs)
    .flatMap(([slot, value]) => (value === null ? [] : [slot]))
    .join(", ");
  const notes = [
    entry.fallback && `fell back: ${entry.fallback}`,
    entry.mended && `mended: ${entry.mended.join("; ")}`,
  ];
  const leaders = (decision?.ranking?.places ?? [])
    .slice(0, LEADERS_SHOWN)
    .map(({ id, probability, reasons }, at) =>
      `${at + 1}. ${id} ${formatPercent(probability)}  ${reasons.join("; ")}`.trim(),
    );
  const lines = [...notes, ...describeDecision(decision ?? {}), ...leaders].flatMap((text) => (text ? [{ text }] : []));
  return {
    text: `${name}: ${facts.filter(Boolean).join(", ")}`,
    children: [...(slots ? [{ text: `read ${slots}` }] : []), ...entry.exchanges.map(branchOf), ...lines],
  };
}

/** A run as a tree: nested topologies, their steps, and what each step read, asked and decided. */
export function describeTranscript(title: string, transcript: Transcript): string {
  const root: Branch[] = [];
  for (const entry of transcript) {
    let siblings = root;
    for (const text of entry.path ?? []) {
      if (siblings.at(-1)?.text !== text) siblings.push({ text, children: [] });
      siblings = siblings.at(-1)!.children!;
    }
    siblings.push(stepOf(entry));
  }
  return [title, ...draw(root)].join("\n");
}
