// Following jobs, and cancelling, rerunning and comparing them.

import { register } from "./actions.js";
import { api, Refusal, wasDropped } from "./api.js";
import { byId, complain, notify, pause, refresh } from "./dom.js";
import { leaveFor } from "./places.js";
import { say } from "./words.js";

const WAIT_SECONDS = 25;
const REDRAW_MS = 200;
const RETRY_MS = 1000;
const LIST_POLL_MS = 2000;

const job = () => byId("job").dataset;

// The page is drawn at a sequence number, and that is the cursor: a reload or a restart loses nothing.
async function follow() {
  while (!("finished" in job())) {
    try {
      // After a failure, an answer that does not wait shows at once that the server is back.
      const wait = byId("reconnecting").hidden ? WAIT_SECONDS : 0;
      const { events } = await api("GET", `/jobs/${job().job}/events?after=${job().sequence}&wait=${wait}`);
      byId("reconnecting").hidden = true;
      if (events.length) await redraw();
      await pause(REDRAW_MS);
    } catch (error) {
      if (!byId("job")) return;
      if (wasDropped(error)) continue;
      if (!error.retryable) return complain(error);
      byId("reconnecting").hidden = false;
      await pause(RETRY_MS);
    }
  }
}

async function redraw() {
  await refresh();
  if (byId("job-status").textContent !== job().status) byId("job-status").textContent = job().status;
}

async function followList() {
  while (byId("job-list")) {
    await pause(LIST_POLL_MS);
    if (!document.hidden && document.querySelector("[data-unfinished]")) await refresh().catch(() => {});
  }
}

register({
  async "cancel-job"() {
    await api("POST", `/jobs/${job().job}/cancel`);
    notify(say("cancelled"));
    byId("main").focus();
    await redraw();
  },

  async "rerun-job"({ dataset }) {
    const { jobId } = await api("POST", `/jobs/${job().job}/rerun`, { projects: dataset.projects });
    await leaveFor(`/jobs/${jobId}`);
  },

  async compare(form) {
    const chosen = new FormData(form);
    if (chosen.getAll("job").length !== 2) throw new Refusal("choose_two");
    await leaveFor(`/jobs/compare?${new URLSearchParams(chosen)}`);
  },
});

if (byId("job")) follow();
followList();
