import type { Decision } from "../domain/blackboard.ts";
import type { RecalledLesson } from "../domain/decisions.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { counted, formatPercent } from "../domain/wording.ts";
import { describeCategories } from "./describe.ts";
import { printable, printNote } from "./output.ts";

const describeLessons = (lessons: RecalledLesson[]) =>
  lessons.map(({ text, similarity }) => `recalled (${formatPercent(similarity)} alike): ${text}`);

function describeDecision({ profile, intent, plan, ranking, critique, notes }: Decision): string[] {
  if (critique) return [`${critique.verdict === "retry" ? "↺ sent back" : "accepted"}. ${critique.reason}`];
  const lines: string[] = [];
  if (profile) {
    const visits = profile.peerVisits.reduce((sum, { count }) => sum + count, 0);
    lines.push(
      profile.summary,
      `${counted(profile.peers.length, "similar user")}; using ${counted(visits, "visit")} of theirs.`,
    );
  }
  if (intent) lines.push(intent.summary, ...intent.rationale);
  if (plan) lines.push(describeCategories(plan.categories), ...describeLessons(plan.lessons));
  if (ranking) {
    const [first] = ranking.places;
    const leader = first ? `; ${first.id} leads with ${formatPercent(first.probability)}` : "";
    lines.push(`Weighed ${counted(ranking.poolSize, "place")}${leader}.`, ...describeLessons(ranking.lessons));
  }
  if (notes) lines.push(JSON.stringify(notes));
  return lines;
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
    if (event.type === "agent-start") printNote(`● ${event.agent}`, "cyan");
    if (event.type === "agent-end") {
      for (const line of describeDecision(event.decision)) printNote(`│ ${line}`, "reset");
      printNote(`╰ ${event.engine}, ${event.elapsedMs.toFixed(1)} ms${event.fallback ? `; ${event.fallback}` : ""}`);
    }
    yield event;
  }
}
