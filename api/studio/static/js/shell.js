// What every screen has: dialogs, copying, downloads, filters in the URL, and the workspace switcher.

import { holdKeys, isPlainClick, register, registerKeys } from "./actions.js";
import { leaveWorkspace, request } from "./api.js";
import { byId, complain, notify, openDialog, refresh, saveFile } from "./dom.js";
import { here } from "./places.js";
import { localiseTimes, say } from "./words.js";

export function go(url) {
  history.pushState(null, "", here(url));
  return follow();
}

function follow() {
  return holdKeys(refresh().then(() => document.dispatchEvent(new Event("navigated"))));
}

register({
  open: (button) => openDialog(button.dataset.dialog),
  close: (button) => button.closest("dialog").close(),
  "close-notice": (button) => button.closest(".notice").remove(),

  async copy(button) {
    // Browsers offer the clipboard only to pages served over HTTPS or from this machine.
    const copied = await navigator.clipboard?.writeText(button.dataset.text ?? "").then(() => true, () => false);
    notify(say(copied ? "copied" : "cannot_copy"));
  },

  async download({ dataset }) {
    saveFile(dataset.name, await request("GET", dataset.url, { read: (response) => response.blob() }));
    if (dataset.notice) notify(say(dataset.notice), { lasting: true });
  },

  filter({ name, value }) {
    const url = new URL(location);
    for (const stale of [name, "page", "cursor", "card"]) url.searchParams.delete(stale);
    if (value) url.searchParams.set(name, value);
    return go(url);
  },

  "switch-workspace"(select) {
    leaveWorkspace();
    byId("main").replaceChildren();
    select.form.submit();
  },
});

registerKeys({ "?": () => openDialog("settings") });

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  if (!link || !isPlainClick(event)) return;
  event.preventDefault();
  go(link.href).then(() => byId(link.dataset.swap)?.scrollIntoView(), complain);
});

byId("preferences").addEventListener("submit", ({ target }) => {
  target.elements.next.value = location.pathname + location.search;
});
addEventListener("popstate", () => location.hash || follow().catch(complain));
// A page that comes back from the browser's memory may be of a workspace or a session that has been left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

localiseTimes(document);
setInterval(() => localiseTimes(document), 60_000);
