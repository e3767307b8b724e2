import type { Decision } from "../domain/blackboard.ts";
import type { RecalledLesson, StepName } from "../domain/decisions.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import { describeCategories } from "./describe.ts";
import { printable, printNote } from "./output.ts";

const describeLessons = (lessons: RecalledLesson[]) =>
  lessons.map(({ text, similarity }) => `recalled (${formatPercent(similarity)} alike): ${text}`);

export function describeDecision(decision: Decision): string[] {
  const { profile, intent, plan, candidates, ranking, critique, notes, ...own } = decision;
  if (critique) return [`${critique.verdict === "retry" ? "↺ sent back" : "accepted"}. ${critique.reason}`];
  const lines: string[] = [];
  if (profile) {
    const visits = profile.peerVisits.reduce((sum, { count }) => sum + count, 0);
    lines.push(
      profile.summary,
      `${counted(profile.peers.length, "similar user")}; using ${counted(visits, "visit")} of theirs.`,
    );
  }
  if (intent) lines.push(intent.summary, ...intent.rationale.filter((line) => !intent.summary.includes(line)));
  if (plan) lines.push(describeCategories(plan.categories), ...describeLessons(plan.lessons));
  if (candidates) lines.push(`Found ${counted(candidates.length, "candidate")}.`);
  if (ranking) {
    const [first] = ranking.places;
    const leader = first ? `; ${first.id} leads with ${formatPercent(first.probability)}` : "";
    lines.push(`Weighed ${counted(ranking.poolSize, "place")}${leader}.`, ...describeLessons(ranking.lessons));
  }
  if (notes) lines.push(JSON.stringify(notes));
  if (Object.keys(own).length > 0) lines.push(JSON.stringify(own));
  return lines;
}

/** "deep › second (location-selector, sample 2)". */
export function labelOfStep({ id, agent, path = [], sample }: StepName): string {
  const details = [...(id === agent ? [] : [agent]), ...(sample === undefined ? [] : [`sample ${sample + 1}`])];
  return [...path, id].join(" › ") + (details.length > 0 ? ` (${details.join(", ")})` : "");
}

/** Shows a run on stderr as it happens, and passes its events on. */
export async function* withTraceView(events: AsyncIterable<TraceEvent>): AsyncGenerator<TraceEvent> {
  let isMidLine = false;
  for await (const event of events) {
    if (isMidLine && event.type !== "token") process.stderr.write("\n");
    if (event.type === "token")
      process.stderr.write(`${isMidLine ? "" : "│ "}${printable(event.text).replaceAll("\n", " ")}`);
    isMidLine = event.type === "token";
    if (event.type === "start") printNote(`run ${event.id}`);
    if (event.type === "agent-start") printNote(`● ${labelOfStep(event)}`, "cyan");
    if (event.type === "skipped") printNote(`○ ${labelOfStep(event)} was skipped: ${event.reason}`);
    if (event.type === "tool-call") printNote(`│ ${event.name}(${JSON.stringify(event.args)})`);
    if (event.type === "agent-end") {
      for (const line of describeDecision(event.decision)) printNote(`│ ${line}`, "reset");
      printNote(`╰ ${event.engine}, ${event.elapsedMs.toFixed(1)} ms${event.fallback ? `; ${event.fallback}` : ""}`);
    }
    yield event;
  }
}
