// Adding a project, and turning the form's choices into a job.

import { register } from "./actions.js";
import { api, readText, Refusal } from "./api.js";
import { say } from "./words.js";

const form = document.querySelector('[data-submit="start-job"]');
const ticked = (name) => [...form.querySelectorAll(`[name="${name}"]:checked`)];
const beside = (input, name) => input.closest("li").querySelector(`[name="${name}"]`).value.trim();
const bound = (input) => (beside(input, "about") ? { projectIds: [beside(input, "about")] } : {});

function chosenProjects() {
  const patterns = form.elements.patterns.value.split("\n").filter((line) => line.trim());
  const notes = form.elements.committed.checked ? patterns : [];
  return ticked("project").map((box) => ({ projectId: box.value, revision: beside(box, "revision") || "HEAD", notes }));
}

async function chosenSnapshots(projectIds) {
  const snapshots = ticked("snapshot").map((box) => ({
    digest: box.value,
    documentId: box.dataset.document,
    sourceId: box.dataset.source,
    ...bound(box),
  }));
  for (const file of form.elements.files.files) {
    const upload = { name: file.name, content: await readText(file), writtenAt: new Date(file.lastModified) };
    snapshots.push({ ...(await api("POST", "/snapshots", upload)), ...bound(form.elements.files) });
  }
  for (const box of ticked("document")) {
    const consent = { scope: box.dataset.scope, includeMemories: true, includeMemoryContent: true };
    snapshots.push(within(projectIds, await api("POST", "/snapshots", { documentId: box.value, ...consent })));
  }
  return snapshots;
}

// Native memory comes bound to every project that it is about, and a job may name only its own.
function within(projectIds, snapshot) {
  const wasBound = snapshot.projectIds?.length;
  for (const part of [snapshot, ...(snapshot.passages ?? [])]) {
    part.projectIds &&= part.projectIds.filter((id) => projectIds.includes(id));
  }
  if (wasBound && !snapshot.projectIds.length) throw new Refusal("other_project");
  return snapshot;
}

function offerChosenProjects() {
  for (const select of form.querySelectorAll('[name="about"]')) {
    const options = ticked("project").map(({ value, parentElement }) => {
      const label = say("about", { name: parentElement.querySelector("b").textContent });
      return new Option(label, value, false, value === select.value);
    });
    select.replaceChildren(select.options[0], ...options);
  }
}

async function offerBranches({ target }) {
  if (target.name !== "revision" || target.list.options.length) return;
  const listed = await api("GET", `/projects/${target.closest("li").dataset.project}/branches`).catch(() => null);
  target.list.replaceChildren(...["HEAD", ...Object.keys(listed?.branches ?? {})].map((name) => new Option(name)));
}

register({
  async "add-project"({ elements }) {
    const { projectId } = await api("POST", "/projects", { url: elements.url.value.trim() });
    location.assign(`/jobs/new?project=${projectId}`);
  },

  "choose-all"({ checked }) {
    for (const box of form.querySelectorAll('[name="project"]')) box.checked = checked;
    offerChosenProjects();
  },

  async "start-job"() {
    const projects = chosenProjects();
    if (!projects.length) throw new Refusal("no_projects");
    const snapshots = await chosenSnapshots(projects.map((project) => project.projectId));
    if (!snapshots.length && !projects[0].notes.length) throw new Refusal("no_notes");
    const { jobId } = await api("POST", "/jobs", { version: 1, projects, snapshots });
    location.assign(`/jobs/${jobId}`);
  },
});

if (form) {
  form.addEventListener("change", ({ target }) => target.name === "project" && offerChosenProjects());
  form.addEventListener("focusin", offerBranches);
  offerChosenProjects();
}
