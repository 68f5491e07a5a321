// What has been typed into a form with `data-draft` outlives the form, until it is saved or dropped.
// Drafts stay in this page's memory: a note's text is never stored in the browser.

const drafts = new Map();

function keep({ target }) {
  const form = target.closest("form[data-draft]");
  if (!form || !target.matches("textarea, .editor select, .item select")) return;
  const fields = [...form.querySelectorAll("textarea, .editor select, .item select")];
  const values = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
  drafts.set(form.dataset.draft, { values, version: form.dataset.version });
}

export const dropDraft = (form) => drafts.delete(form.dataset.draft);

export function restoreDrafts(root) {
  for (const form of root.querySelectorAll("form[data-draft]")) {
    const draft = drafts.get(form.dataset.draft);
    if (!draft || !form.elements.text) continue;
    for (const [name, value] of Object.entries(draft.values)) if (form.elements[name]) form.elements[name].value = value;
    // It was written against this version, and saving must say so.
    if (draft.version) form.dataset.version = draft.version;
    (form.querySelector(".editor") ?? form).hidden = false;
  }
}

document.addEventListener("input", keep);
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
