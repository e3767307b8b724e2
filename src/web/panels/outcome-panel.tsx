import type { Prediction } from "../../domain/prediction.ts";
import type { VisitBody } from "../../server/schemas.ts";
import { clockOf, formatSpan, msBetween, stayOf, whenOf, withOffset } from "../clock.ts";
import { useDialog } from "../dialogs/dialog.tsx";
import { CorrectPlace } from "../dialogs/place-dialog.tsx";
import { UndoVisitDialog, VisitDialog } from "../dialogs/visit-dialog.tsx";
import { Action, PlaceName } from "../parts.tsx";
import { ifAskable } from "../state/actions.ts";
import type { Outcome } from "../state/outcome.ts";
import { usePage } from "../state/page.ts";
import { titleOf } from "../words.ts";
import { Lesson } from "./lesson.tsx";

const rankIn = ({ places }: Prediction, { place }: VisitBody) => places.findIndex(({ id }) => id === place.id) + 1;
const standingOf = (rank: number) => (rank === 0 ? "was not listed" : `was ranked ${rank}`);

/** `by` names whose verdict it is, where there is more than one ranking that it could be. */
function Verdict({ rank, by }: { rank: number; by?: string }) {
  return (
    <b class={rank === 1 ? "accept" : "retry"}>
      {rank === 1 ? "A hit" : "A miss"}
      {by && ` for ${by}`}.{" "}
    </b>
  );
}

function Judged({ visit, lessons, own }: { visit: VisitBody; lessons: Outcome["lessons"]; own: Prediction }) {
  const { address, original, rival, reloadOutcome } = usePage();
  const open = useDialog();
  const judged = [
    { by: address.edit ? `${own.topology}, edited` : own.topology, prediction: own },
    { by: `${own.topology}, unedited`, prediction: address.edit ? original.value?.prediction : undefined },
    { by: address.rival, prediction: rival.value?.prediction },
  ].flatMap(({ by, prediction }) => (prediction ? { by, rank: rankIn(prediction, visit) } : []));
  const isAlone = !address.edit && !address.rival;
  const rank = rankIn(own, visit);
  const stay = stayOf(visit);
  return (
    <>
      <p>
        {isAlone && <Verdict rank={rank} />}
        At {clockOf(visit)} they went to <PlaceName place={visit.place} />
        {isAlone && rank !== 1 && `, which ${standingOf(rank)}`}.{stay && ` They ${stay}.`}
        <CorrectPlace place={visit.place} />
      </p>
      {!isAlone &&
        judged.map(({ by, rank }, at) => (
          <p key={at} class="verdict">
            <Verdict rank={rank} by={by} />
            {rank !== 1 && `It ${standingOf(rank)}.`}
          </p>
        ))}
      {lessons.map((lesson) => (
        <Lesson key={lesson.id} title={`${titleOf(lesson.level)} lesson`} lesson={lesson} onUndone={reloadOutcome} />
      ))}
      <p class="muted">
        {address.edit && "An edited run teaches nothing. "}
        {lessons.length > 0
          ? "Stored from this visit, for later questions to recall."
          : "No lesson is stored from this visit."}{" "}
        <Action class="link" onClick={() => open(<UndoVisitDialog visit={visit} />)}>
          Undo this visit
        </Action>
      </p>
    </>
  );
}

/** A prediction is about one time, so a later visit judges nothing until the person moves the question to it. */
function Later({ visit }: { visit: VisitBody }) {
  const { asked, reveal } = usePage();
  return (
    <>
      <p>
        No visit began at {clockOf(asked!)}, so nothing was judged. The next was to <PlaceName place={visit.place} />,{" "}
        {formatSpan(msBetween(asked!.at, visit.at))} later.
      </p>
      <Action id="move" class="small" onClick={() => reveal({ at: withOffset(visit) })}>
        Move the question to {whenOf(visit, asked)}
      </Action>
    </>
  );
}

function Revealed({ own }: { own: Prediction }) {
  const { outcome } = usePage();
  if (outcome.isLoading || outcome.error) return null;
  const { visit, isAtThatTime, lessons = [] } = outcome.value ?? {};
  if (!visit) return <p class="muted">The workspace holds no later visit by this user. Enter one.</p>;
  return isAtThatTime ? <Judged visit={visit} lessons={lessons} own={own} /> : <Later visit={visit} />;
}

/** The real visit, how each ranking fared, and the lessons that the workspace holds from it. */
export function OutcomePanel() {
  const { address, own, reveal, isPending } = usePage();
  const open = useDialog();
  return (
    <section class="panel outcome-panel" aria-labelledby="outcome-title">
      <h2 id="outcome-title">What really happened</h2>
      <div class="actions">
        <Action id="reveal" isOff={!own || isPending} onClick={ifAskable(reveal)}>
          Reveal the real visit
        </Action>
        <Action id="enter" isOff={!own} onClick={ifAskable(() => open(<VisitDialog />))}>
          Enter a visit
        </Action>
      </div>
      <div id="outcome" aria-live="polite">
        {own && address.real && <Revealed own={own} />}
      </div>
    </section>
  );
}
