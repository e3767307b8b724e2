import type { OutlineNode } from "../../../graphs/outline.ts";
import { counted } from "../../domain/wording.ts";
import { attemptOf, type Entry, nodeKeyOf } from "../state/run.ts";
import { type Side, useSide } from "../state/sides.ts";
import { formatElapsed, titleOf } from "../words.ts";
import { Dialog } from "./dialog.tsx";

const asJson = (value: unknown) => JSON.stringify(value, null, 2);

/** The record as it is, with ids and all. */
function Part({ title, text, isOpen }: { title: string; text: string; isOpen?: boolean }) {
  return (
    <details open={isOpen}>
      <summary>{title}</summary>
      <pre class="tokens">{text}</pre>
    </details>
  );
}

function Exchange({ exchange }: { exchange: Entry["exchanges"][number] }) {
  if (exchange.type === "tool-call") {
    return <Part title={`Tool: ${exchange.name}`} text={`${JSON.stringify(exchange.args)}\n\n${exchange.result}`} />;
  }
  if (exchange.type === "prompt") {
    const { repair, model, messages } = exchange;
    const text = messages.map(({ role, content }) => `[${role}]\n${content}`).join("\n\n");
    return <Part title={`${repair > 0 ? `Repair ${repair}` : "Prompt"} to ${model}`} text={text} isOpen />;
  }
  const { text, tokens, cached, fault } = exchange;
  const title = ["Reply", counted(tokens, "token"), cached && "cached", fault].filter(Boolean).join(" · ");
  return <Part title={title} text={text} isOpen />;
}

function Step({ entry, entries }: { entry: Entry; entries: Entry[] }) {
  const { skipped, kept, engine, model, elapsedMs, fallback, inputs, exchanges, decision } = entry;
  if (skipped) return <p class="notice">Skipped: {skipped}</p>;
  const facts = [attemptOf(entry, entries), kept, engine, model, elapsedMs !== undefined && formatElapsed(elapsedMs)];
  return (
    <section class="transcript">
      <h3>{facts.filter(Boolean).join(" · ") || "Not finished"}</h3>
      {fallback && <p class="notice">Fell back to the local engine: {fallback}</p>}
      <Part title="Inputs" text={asJson(inputs)} />
      {exchanges.map((exchange, at) => (
        <Exchange key={at} exchange={exchange} />
      ))}
      {decision && (
        <Part title="Decision" text={asJson(decision)} isOpen={exchanges.length === 0 && entries.length === 1} />
      )}
    </section>
  );
}

/** One node's part of the transcript: each time that it ran, with what it read, was asked, answered and decided. */
export function TranscriptDialog({ node, side, path }: { node: OutlineNode; side: Side; path: string[] }) {
  const { entries } = useSide(side);
  const own = entries.filter((entry) => nodeKeyOf(entry) === nodeKeyOf({ path, id: node.id }));
  return (
    <Dialog name="transcript" title={`Transcript: ${[...path, titleOf(node.id)].join(" › ")}`}>
      <p class="muted">{node.description}</p>
      {own.map((entry, at) => (
        <Step key={at} entry={entry} entries={own} />
      ))}
      {own.length === 0 && <p>This step has not run.</p>}
    </Dialog>
  );
}
