// Adding a project, and turning the form's choices into a job.

import { register } from "./actions.js";
import { api, readText, Refusal, request, worded } from "./api.js";
import { confirmed } from "./dom.js";
import { leaveFor } from "./places.js";
import { say } from "./words.js";

const form = document.querySelector('[data-submit="start-job"]');
const ticked = (name) => [...form.querySelectorAll(`[name="${name}"]:checked`)];
const beside = (input, name) => input.closest("li").querySelector(`[name="${name}"]`).value.trim();
const bound = (input) => (beside(input, "about") ? { projectIds: [beside(input, "about")] } : {});

const CONSENT = { includeMemories: true, includeMemoryContent: true };
const URL_DRAFT = "project-url";

// As on the command line, a project's own settings add patterns, and give the limits of a job that has it alone.
async function chosenProject(box) {
  const project = { projectId: box.value, revision: beside(box, "revision") || "HEAD", notes: [] };
  if (!form.elements.committed.checked) return { project };
  const url = `/parts/projects/${box.value}/settings?${new URLSearchParams({ revision: project.revision })}`;
  const own = await request("GET", url, { read: (response) => response.json() }).catch((error) => {
    if (!["unknown_revision", "invalid_revision"].includes(error.code)) throw error;
    throw worded(say("no_revision", { name: box.parentElement.querySelector("b").textContent, ...project }));
  });
  const patterns = form.elements.patterns.value.split("\n").filter((line) => line.trim());
  return { project: { ...project, notes: [...patterns, ...own.notes] }, limits: own.limits };
}

// Null where some of it cannot be read, and the user would rather not go on without that.
async function chosenMemory(projectIds) {
  const [source] = ticked("source");
  if (!source && !ticked("allowed").length) return [];
  const wanted = { projectIds, ...(source && { sourceId: source.value, ...CONSENT }) };
  const { snapshots, unread } = await api("POST", "/sources/snapshots", wanted);
  if (!unread.length) return snapshots;
  const text = unread.slice(0, 10).map(({ note }) => note).join(", ");
  return (await confirmed({ title: say("unread_title", { count: unread.length }), text, yes: say("continue") })) ? snapshots : null;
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
    const consent = { scope: box.dataset.scope, ...CONSENT };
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
  for (const source of form.querySelectorAll(".closed")) {
    const about = source.dataset.projects;
    source.hidden = !ticked("project").some(({ value }) => !about || about.split(" ").includes(value));
  }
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
    sessionStorage.removeItem(URL_DRAFT);
    await leaveFor(`/jobs/new?project=${projectId}`);
  },

  "choose-all"({ checked }) {
    for (const box of form.querySelectorAll('[name="project"]')) box.checked = checked;
    offerChosenProjects();
  },

  async "start-job"() {
    const chosen = await Promise.all(ticked("project").map(chosenProject));
    if (!chosen.length) throw new Refusal("no_projects");
    const projects = chosen.map(({ project }) => project);
    const projectIds = projects.map(({ projectId }) => projectId);
    const memory = await chosenMemory(projectIds);
    if (!memory) return;
    const read = new Set(memory.map(({ documentId }) => documentId));
    const snapshots = [...memory, ...(await chosenSnapshots(projectIds)).filter((each) => !read.has(each.documentId))];
    if (!snapshots.length && !projects[0].notes.length) throw new Refusal("no_notes");
    const limits = chosen.length === 1 ? chosen[0].limits : undefined;
    const { jobId } = await api("POST", "/jobs", { version: 1, projects, snapshots, limits });
    await leaveFor(`/jobs/${jobId}`);
  },
});

if (form) {
  form.addEventListener("change", ({ target }) => target.name === "project" && offerChosenProjects());
  form.addEventListener("focusin", offerBranches);
  offerChosenProjects();
}

// The first screen gives way to the Inbox by itself. A URL that was being typed there waits under Projects.
export function keepUrlDraft() {
  if (urlField?.value) sessionStorage.setItem(URL_DRAFT, urlField.value);
}

const urlField = document.querySelector('[data-submit="add-project"] [name="url"]');
if (urlField) urlField.value ||= sessionStorage.getItem(URL_DRAFT) ?? "";
