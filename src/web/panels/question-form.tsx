import type * as visit from "../../domain/visit.ts";
import { counted } from "../../domain/wording.ts";
import { Action } from "../parts.tsx";
import { ifAskable } from "../state/actions.ts";
import { formatAddress } from "../state/address.ts";
import { usePage } from "../state/page.ts";
import { usersLike } from "../state/setup.ts";
import { useLoad } from "../state/use-load.ts";

/** The server's own limit, which its type keeps this equal to without bringing its schemas into the page. */
const MAX_NOTE_LENGTH: typeof visit.MAX_NOTE_LENGTH = 500;

function TopologyMenu({ id, label }: { id: "topology" | "rival"; label: string }) {
  const { address, setup, ask } = usePage();
  const topologies = setup?.topologies ?? [];
  const chosen = topologies.find(({ name }) => name === address[id]);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={address[id]}
        title={chosen?.description}
        onChange={(e) => ask({ [id]: e.currentTarget.value })}
      >
        {id === "rival" && <option value="">nothing</option>}
        {topologies.map(({ name, description }) => (
          <option key={name} value={name}>
            {description ? `${name} — ${description}` : name}
          </option>
        ))}
      </select>
      <span class="chosen" aria-hidden="true">
        {address[id] || "nothing"}
      </span>
    </div>
  );
}

export function QuestionForm() {
  const { address, typed, fields, setup, type, ask, step, refresh } = usePage();
  const search = fields.user === address.user ? "" : fields.user;
  const users = useLoad(setup && [search], (signal) => usersLike(search, signal));
  const move = (direction: "earlier" | "later") => ifAskable(() => step(direction));
  function predict(event: Event) {
    event.preventDefault();
    if (formatAddress(typed) === formatAddress(address)) refresh();
    else ask();
  }
  return (
    <form id="question" onSubmit={predict}>
      <label class="user">
        User
        <input
          id="user"
          list="users"
          required
          autocomplete="off"
          spellcheck={false}
          value={fields.user}
          onInput={(e) => type({ user: e.currentTarget.value })}
        />
      </label>
      <datalist id="users">
        {users.value?.map(({ id, visits }) => (
          <option key={id} value={id}>
            {counted(visits, "visit")}
          </option>
        ))}
      </datalist>
      <div class="when">
        <label>
          Local time
          <input
            id="at"
            type="datetime-local"
            step="1"
            value={fields.at}
            onInput={(e) => type({ at: e.currentTarget.value })}
          />
        </label>
        <Action id="earlier" label="Previous visit" onClick={move("earlier")}>
          ‹
        </Action>
        <Action id="later" label="Next visit" onClick={move("later")}>
          ›
        </Action>
      </div>
      <label class="note-field">
        Note
        <input
          id="note"
          autocomplete="off"
          maxLength={MAX_NOTE_LENGTH}
          placeholder="What is on your mind?"
          value={fields.note}
          onInput={(e) => type({ note: e.currentTarget.value })}
        />
      </label>
      <TopologyMenu id="topology" label="Topology" />
      <TopologyMenu id="rival" label="Compare with" />
      <button type="submit" class="primary">
        Predict
      </button>
    </form>
  );
}
