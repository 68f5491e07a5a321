// The reader, and what an owner decides about a source. A body lives only in the open reader.

import { register } from "./actions.js";
import { api, latestOnly } from "./api.js";
import { byId, confirmed, load, notify, openDialog, refresh } from "./dom.js";
import { say } from "./words.js";

const nextRead = latestOnly();
const body = byId("reader-body");

async function changeSource(method, path, message, content) {
  try {
    await api(method, `/sources/${path}`, content);
    notify(say(message));
  } finally {
    await refresh();
  }
}

register({
  async read({ dataset: { url, name, scope, finding, asks } }) {
    byId("reader-title").textContent = name;
    body.replaceChildren();
    openDialog("reader");
    const fill = (options) => load(body, url, { method: "POST", signal: nextRead(), ...options });
    // Consent may have been withdrawn since this page was drawn.
    const fillIfAllowed = () => fill({ body: scope && { scope }, handles: ["consent_required"] }).then(() => true, () => false);
    if (asks || !(await fillIfAllowed())) {
      const agreed = await confirmed({ title: say("read_title", { name }), text: say("read_text"), yes: say("read") });
      if (!agreed) return byId("reader").close();
      await fill({ body: { scope, includeMemories: true, includeMemoryContent: true } });
    }
    body.focus();
    const claim = finding && body.querySelector(`[data-finding="${CSS.escape(finding)}"]`);
    claim?.classList.add("sought");
    claim?.scrollIntoView({ block: "center" });
  },

  "allow-source": ({ dataset }) => changeSource("PUT", `${dataset.source}/consent`, "allowed"),

  async "revoke-source"({ dataset }) {
    if (await confirmed({ title: say("revoke_title"), text: say("revoke_text"), yes: say("revoke") })) {
      await changeSource("DELETE", `${dataset.source}/consent`, "revoked");
    }
  },

  "bind-source": ({ dataset, value }) =>
    changeSource(value ? "PUT" : "DELETE", `${dataset.source}/binding`, "saved", value ? { projectId: value } : undefined),
});

byId("reader").addEventListener("close", ({ target }) => {
  if (target.open) return;
  nextRead();
  body.ariaBusy = null;
  body.replaceChildren();
});
