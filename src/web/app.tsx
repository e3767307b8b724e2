import { useLayoutEffect, useState } from "preact/hooks";
import { formatPercent } from "../domain/wording.ts";
import { isRefusal } from "./api.ts";
import { DialogHost } from "./dialogs/dialog.tsx";
import { TokenDialog } from "./dialogs/token-dialog.tsx";
import { type Focus, MapPanel } from "./map/map-panel.tsx";
import { ForecastPanel } from "./panels/forecast-panel.tsx";
import { GraphPanel } from "./panels/graph-panel.tsx";
import { OutcomePanel } from "./panels/outcome-panel.tsx";
import { QuestionForm } from "./panels/question-form.tsx";
import { RankingPanel } from "./panels/ranking-panel.tsx";
import { ThoughtsPanel } from "./panels/thoughts-panel.tsx";
import { Action } from "./parts.tsx";
import { PageContext, usePage, usePageState } from "./state/page.ts";
import { fullNameOf } from "./words.ts";

/** Says what went wrong, and always offers a way on. */
function Alert() {
  const { error, actionError, refresh } = usePage();
  const [declined, setDeclined] = useState<Error>();
  const shown = actionError ?? error;
  const needsToken = isRefusal(shown, "unauthorised");
  return (
    <>
      <div id="alert" class="failure" role="alert" hidden={!shown}>
        <span>{needsToken ? "This server needs its token." : shown?.message}</span>
        {(needsToken || shown === error) && (
          <Action class="small" onClick={needsToken ? () => setDeclined(undefined) : refresh}>
            {needsToken ? "Enter the token" : "Try again"}
          </Action>
        )}
      </div>
      {needsToken && declined !== shown && <TokenDialog onClose={() => setDeclined(shown)} />}
    </>
  );
}

function Panels() {
  const { address, own } = usePage();
  const [focus, setFocus] = useState<Focus>();
  const [showsForecast, setShowsForecast] = useState(false);
  const first = own?.places[0];
  return (
    <main class={address.rival ? "comparing" : undefined}>
      <section class="stage" aria-label="Graph, map and forecast">
        <GraphPanel />
        <MapPanel focus={focus} showsForecast={showsForecast} />
        <ForecastPanel isOnMap={showsForecast} setOnMap={setShowsForecast} onPick={(id) => setFocus({ id })} />
      </section>
      <div class="results">
        <RankingPanel onPick={(id) => setFocus({ id })} />
        <OutcomePanel />
      </div>
      <ThoughtsPanel />
      <p id="status" class="unseen" role="status">
        {own && (first ? `Most likely ${fullNameOf(first)}, ${formatPercent(first.probability)}.` : "No places.")}
      </p>
    </main>
  );
}

export function App() {
  const page = usePageState();
  useLayoutEffect(() => {
    document.body.ariaBusy = String(page.isBusy);
  }, [page.isBusy]);
  return (
    <PageContext value={page}>
      <DialogHost>
        <header>
          <div class="brand">
            <img src="icon.svg" alt="" width="34" height="34" />
            <div>
              <h1>Whither</h1>
              <p id="caption">{page.setup?.caption ?? "Where next, and why"}</p>
            </div>
          </div>
          <QuestionForm />
        </header>
        <Alert />
        <Panels />
      </DialogHost>
    </PageContext>
  );
}
