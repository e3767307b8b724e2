import type { Decision } from "../../domain/blackboard.ts";
import type { Categories, RecalledLesson } from "../../domain/decisions.ts";
import { counted, formatPercent } from "../../domain/wording.ts";
import { useDialog } from "../dialogs/dialog.tsx";
import { IntentionDialog } from "../dialogs/intention-dialog.tsx";
import { Action, Meter, Prose } from "../parts.tsx";
import { usePage } from "../state/page.ts";
import { attemptOf, editableIn } from "../state/run.ts";
import { titleOf } from "../words.ts";
import { Lesson } from "./lesson.tsx";

const CATEGORIES_SHOWN = 3;

function CategoryBars({ categories }: { categories: Categories }) {
  return (
    <ul class="bars">
      {categories.slice(0, CATEGORIES_SHOWN).map(({ category, probability }) => (
        <li key={category}>
          <span>{category}</span>
          <Meter share={probability} />
          <span class="figure">{formatPercent(probability)}</span>
        </li>
      ))}
    </ul>
  );
}

function Recalled({ lessons }: { lessons: RecalledLesson[] }) {
  const { refresh } = usePage();
  if (lessons.length === 0) return <p class="muted">No lesson applies.</p>;
  return lessons.map((lesson, at) => (
    <Lesson key={at} title={`Recalled, ${formatPercent(lesson.similarity)} alike`} lesson={lesson} onUndone={refresh} />
  ));
}

function EditIntention() {
  const { original } = usePage();
  const open = useDialog();
  const intention = original.value?.prediction?.intention;
  return (
    <Action class="small edit" isOff={!intention} onClick={() => open(<IntentionDialog intention={intention!} />)}>
      Edit the intention
    </Action>
  );
}

function Decided({ decision, isEditable }: { decision: Decision; isEditable: boolean }) {
  const { profile, intent, plan, candidates, ranking, critique, ...others } = decision;
  if (critique) {
    return (
      <p>
        {critique.verdict === "retry" ? <b class="retry">Sent back. </b> : <b class="accept">Accepted. </b>}
        <Prose text={critique.reason} />
      </p>
    );
  }
  return (
    <>
      {profile && (
        <>
          <p>
            <Prose text={profile.summary} />
          </p>
          <p class="muted">{counted(profile.peers.length, "similar user")}, who stay anonymous.</p>
        </>
      )}
      {intent && (
        <>
          <p>
            <Prose text={intent.summary} />
          </p>
          <ul class="reasons">
            {intent.rationale
              .filter((reason) => !intent.summary.includes(reason))
              .map((reason, at) => (
                <li key={at}>
                  <Prose text={reason} />
                </li>
              ))}
          </ul>
          {intent.note?.lessons[0] && <Recalled lessons={intent.note.lessons} />}
          {isEditable && <EditIntention />}
        </>
      )}
      {plan && <CategoryBars categories={plan.categories} />}
      {plan && <Recalled lessons={plan.lessons} />}
      {candidates && <p class="muted">Chose {counted(candidates.length, "candidate")}.</p>}
      {ranking && <p>Weighed {counted(ranking.poolSize, "place")}.</p>}
      {ranking && <Recalled lessons={ranking.lessons} />}
      {Object.keys(others).length > 0 && <p class="tokens">{JSON.stringify(others)}</p>}
    </>
  );
}

/** What each agent decided, in the order in which they spoke. */
export function ThoughtsPanel() {
  const { entries } = usePage();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and may hold nothing else that takes the focus
    <section class="panel thoughts-panel" aria-labelledby="thoughts-title" tabIndex={0}>
      <h2 id="thoughts-title">How the agents reasoned</h2>
      <ol id="thoughts" class="thoughts">
        {entries.map((entry, at) => (
          <li key={at} data-agent={entry.agent}>
            <h3>
              {[...(entry.path ?? []), titleOf(entry.id)].join(" › ")}
              <span class="muted">{attemptOf(entry, entries)}</span>
            </h3>
            <div class="thought">
              {entry.skipped && <p class="muted">Skipped: {entry.skipped}</p>}
              {entry.decision ? (
                <Decided decision={entry.decision} isEditable={entry === editableIn(entries)} />
              ) : (
                entry.words && <p class="tokens">{entry.words}</p>
              )}
              {entry.fallback && <p class="notice">Fell back to the local engine: {entry.fallback}</p>}
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}
