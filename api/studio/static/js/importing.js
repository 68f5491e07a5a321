// Importing items: a preview first, with a choice for each conflict.

import { register } from "./actions.js";
import { api, latestOnly, readText, Refusal, worded } from "./api.js";
import { byId, slot, stamp } from "./dom.js";
import { itemsChanged } from "./memory.js";
import { say } from "./words.js";

const OTHERS_SHOWN = 100;
const PROBLEMS_SHOWN = 10;

const form = byId("import")?.querySelector("form");
const nextPreview = latestOnly();
let previewed = null;

function clear() {
  previewed = null;
  slot(form, "summary").textContent = "";
  slot(form, "entries").hidden = true;
  slot(form, "entries").replaceChildren();
  return nextPreview();
}

function row({ status, line, text, existingText, resolution }) {
  if (status !== "conflict") return stamp(`import-${status}`, { text });
  const element = stamp("import-conflict", { text, existing: existingText });
  const select = element.querySelector("select");
  Object.assign(select, { name: line, value: resolution ?? "", ariaLabel: say("resolve", { text: text.slice(0, 60) }) });
  return element;
}

register({
  async "preview-import"() {
    const signal = clear();
    const [file] = form.elements.file.files;
    if (!file) return;
    const wanted = { content: await readText(file), mode: form.elements.mode.value };
    const plan = await api("POST", "/items/import/preview", wanted, { signal });
    if (plan.problems.length) {
      const lines = plan.problems.slice(0, PROBLEMS_SHOWN).map((problem) => say("import_problem", problem));
      throw worded([say("import_refused"), ...lines].join("\n"));
    }
    const having = (status) => plan.entries.filter((entry) => entry.status === status);
    const [fresh, same, conflicts] = ["new", "unchanged", "conflict"].map(having);
    const counts = { fresh: fresh.length, same: same.length, conflicts: conflicts.length, removed: plan.removed };
    slot(form, "summary").textContent = say("import_plan", counts);
    slot(form, "entries").append(...[...conflicts, ...[...fresh, ...same].slice(0, OTHERS_SHOWN)].map(row));
    slot(form, "entries").hidden = !plan.entries.length;
    previewed = wanted;
  },

  async "import-items"() {
    if (!previewed) throw new Refusal("not_previewed");
    const choices = [...slot(form, "entries").querySelectorAll("select")].map(({ name, value }) => [name, value]);
    const plan = await api("POST", "/items/import", { ...previewed, resolutions: Object.fromEntries(choices) });
    byId("import").close();
    await itemsChanged(say("imported", plan));
  },
});

byId("import")?.addEventListener("close", () => {
  form.reset();
  form.querySelector(".problem").replaceChildren();
  clear();
});
