import { counted, formatCount } from "../../domain/wording.ts";
import { withStore } from "../../store/open.ts";
import type { Status } from "../../store/store.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

export function describeStatus(status: Status): string {
  const { visits, from, to, fitted } = status;
  return Object.entries({
    Workspace: `${status.location} (format ${status.format}, ${(status.bytes / 1e6).toFixed(1)} MB)`,
    Visits:
      visits === 0
        ? "none"
        : `${formatCount(visits)}, from ${from} to ${to}; ${formatCount(status.locatedVisits)} with coordinates`,
    Users: formatCount(status.users),
    Places: `${formatCount(status.places)} visited; ${formatCount(status.listedPlaces)} listed by --places`,
    Categories: formatCount(status.categories),
    Fitted:
      fitted.map(({ kind, reach }) => `${kind}, on visits up to ${reach}`).join("; ") ||
      "nothing: the shipped weights answer",
    Lessons: formatCount(status.lessons),
    Predictions: `${formatCount(status.predictions)}, and ${counted(status.unfinishedRuns, "unfinished run")}`,
    Replies: `${formatCount(status.replies)} cached`,
  })
    .map(([label, text]) => `${label.padEnd(13)}${text}`)
    .join("\n");
}

export const command = defineCommand("status", "describe a workspace").action(async (flags: CommonOptions) => {
  printResult(flags, await withStore(flags.workspace, (store) => store.status(), { readOnly: true }), describeStatus);
});
