// Taking data away: a project, a snapshot, or all that a user has here.

import { register } from "./actions.js";
import { api } from "./api.js";
import { byId, confirmed, notify, refresh } from "./dom.js";
import { leaveFor } from "./places.js";
import { say } from "./words.js";

const asked = (what, values) =>
  confirmed({ title: say(`${what}_title`, values), text: say(`${what}_text`), yes: say(what) });

async function reloadPage() {
  location.reload();
  await new Promise(() => {});
}

register({
  async "remove-project"({ dataset: { project, name } }) {
    if (!(await asked("remove_project", { name }))) return;
    await api("DELETE", `/projects/${project}`);
    await leaveFor("/projects");
  },

  // The row stands for the document, and its earlier versions would otherwise take its place.
  async "delete-snapshot"({ dataset: { document: documentId, name } }) {
    if (!(await asked("delete_snapshot", { name }))) return;
    const versions = () => api("GET", `/snapshots?${new URLSearchParams({ documentId })}`);
    for (let page = await versions(); page.items.length; page = await versions()) {
      for (const { digest } of page.items) await api("DELETE", `/snapshots/${digest}`);
    }
    notify(say("deleted"));
    await refresh();
    byId("main").focus();
  },

  async "request-erasure"() {
    if (!(await asked("erase"))) return;
    await api("DELETE", "/me");
    await reloadPage();
  },

  async "cancel-erasure"() {
    const { eraseAt } = await api("DELETE", "/me/erasure");
    if (eraseAt) return notify(say("erasure_begun"), { lasting: true });
    await reloadPage();
  },
});
