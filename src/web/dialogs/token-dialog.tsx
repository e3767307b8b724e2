import { useState } from "preact/hooks";
import { hasToken, keepToken } from "../api.ts";
import { usePage } from "../state/page.ts";
import { Dialog } from "./dialog.tsx";

export function TokenDialog({ onClose }: { onClose: () => void }) {
  const { refresh } = usePage();
  const [token, setToken] = useState("");
  function use() {
    keepToken(token.trim());
    refresh();
  }
  return (
    <Dialog name="token" title="This server needs its token" submit="Continue" onSubmit={use} onClose={onClose}>
      <p class="muted">
        {hasToken() && <b class="retry">The last one was not accepted. </b>}
        It is in the link that <code>whither serve</code> printed, and is kept until this tab is closed.
      </p>
      <label>
        Token
        <input
          id="token"
          type="password"
          required
          autocomplete="off"
          pattern="\s*[!-~]+\s*"
          value={token}
          onInput={(e) => setToken(e.currentTarget.value)}
        />
      </label>
    </Dialog>
  );
}
