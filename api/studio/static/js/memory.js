// The Memory drawer, and the items in it and on a project's page.

import { register } from "./actions.js";
import { api, html, latestOnly, worded } from "./api.js";
import { byId, confirmed, load, notify, openDialog, refresh } from "./dom.js";
import { dropDraft, restoreDrafts } from "./drafts.js";
import { promote } from "./promoting.js";
import { explain, localiseTimes, number, say } from "./words.js";

// A search by meaning costs the server more, so it waits for a longer pause.
const TYPING_MS = { literal: 200, semantic: 600 };

const panel = byId("item-panel");
const tabs = [...document.querySelectorAll("#memory [role=tab]")];
const nextList = latestOnly();
const rowOf = (element) => element.closest("[data-item]");
const pathOf = (element) => `/items/${rowOf(element).dataset.item}`;

function listUrl() {
  const query = new URLSearchParams(new FormData(byId("item-search")));
  const { category } = tabs.find((tab) => tab.ariaSelected === "true").dataset;
  if (category !== "all") query.set("category", category);
  return `/parts/items?${query}`;
}

// While the server loads its model it refuses, each time after a long wait.
async function list() {
  const signal = nextList();
  byId("search-summary").textContent = "";
  for (;;) {
    try {
      return await load(panel, listUrl(), { signal, handles: ["semantic_loading"] });
    } catch (error) {
      byId("search-summary").textContent = explain(error);
    }
  }
}

export async function itemsChanged(message, options) {
  notify(message, options);
  document.dispatchEvent(new Event("items-changed"));
  await Promise.all([byId("memory").open && list(), document.querySelector("[data-shows-items]") && refresh()]);
  if (document.activeElement === document.body) (byId("memory").open ? panel : byId("main")).focus();
}

export async function deleteItem(path, message) {
  await api("DELETE", path);
  await itemsChanged(message, { undo: () => restore(path) });
}

async function restore(path) {
  await api("POST", `${path}/restore`);
  await itemsChanged(say("restored"));
}

function chooseCategory(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
  }
  panel.setAttribute("aria-labelledby", chosen.id);
  chosen.focus();
  return list();
}

function setEditing(row, isEditing) {
  const form = row.querySelector("form");
  form.hidden = !isEditing;
  if (!isEditing) {
    form.reset();
    dropDraft(form);
  }
  (isEditing ? form.elements.text : byId(`${row.id}-edit`)).focus();
}

function setAdding(isAdding) {
  const button = document.querySelector('[data-action="new-item"]');
  byId("new-item").hidden = !isAdding;
  button.ariaExpanded = isAdding;
  (isAdding ? byId("new-item").elements.text : button).focus();
}

const filled = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));

register({
  "open-memory"({ dataset }) {
    byId("item-search").elements.state.value = dataset.state ?? "kept";
    panel.replaceChildren();
    openDialog("memory");
    return list();
  },
  "search-items": list,
  "choose-category": chooseCategory,

  async "more-items"(button) {
    const part = await html(`${listUrl()}&cursor=${encodeURIComponent(button.dataset.cursor)}`, { signal: nextList() });
    localiseTimes(part);
    restoreDrafts(part);
    const rows = [...part.querySelectorAll(".item")];
    panel.querySelector(".items").append(...rows);
    button.parentElement.replaceWith(...part.querySelectorAll(".pager"));
    rows[0]?.focus();
  },

  async "new-item"() {
    setAdding(byId("new-item").hidden);
    const select = byId("new-item").elements.projectId;
    if (select.length > 1) return;
    const { items } = await api("GET", "/projects?limit=1000");
    select.append(...items.map((project) => new Option(project.name, project.projectId)));
  },

  async "add-item"(form) {
    await api("POST", "/items", filled(form));
    form.reset();
    setAdding(false);
    await itemsChanged(say("saved"));
  },

  "edit-item": (button) => setEditing(rowOf(button), true),
  "stop-editing": (button) => setEditing(rowOf(button), false),

  async "save-item"(form) {
    const { dataset } = form;
    try {
      await api("PATCH", pathOf(form), { ...filled(form), expectedVersion: Number(dataset.version) });
    } catch (error) {
      if (error.code !== "version_conflict") throw error;
      // The draft stays, beside what it would replace. Saving again is then a choice.
      const { text, itemVersion } = await api("GET", pathOf(form));
      dataset.version = itemVersion;
      throw worded(say("edited_meanwhile", { text }));
    }
    setEditing(rowOf(form), false);
    await itemsChanged(say("saved"));
  },

  async "delete-item"(button) {
    if (await confirmed({ title: say("delete_title"), text: say("delete_text"), yes: say("delete") })) {
      dropDraft(rowOf(button).querySelector("form"));
      await deleteItem(pathOf(button), say("deleted"));
    }
  },
  "restore-item": (button) => restore(pathOf(button)),
  "promote-item": (button) => promote(rowOf(button).dataset.item),

  "item-history"(button) {
    const history = rowOf(button).querySelector(".item-history");
    history.hidden = !history.hidden;
    button.ariaExpanded = !history.hidden;
    return history.hidden || load(history, `/parts${pathOf(button)}/history`);
  },

  async "delete-all"() {
    if (await confirmed({ title: say("delete_all_title"), text: say("delete_all_text"), yes: say("continue") })) {
      openDialog("delete-all").querySelector("form").reset();
    }
  },

  async "confirm-delete-all"() {
    const { deleted } = await api("POST", "/items/delete-all", { confirm: "delete all" });
    byId("delete-all").close();
    await itemsChanged(say("deleted_all", { count: deleted }));
  },
});

panel.addEventListener("loaded", () => {
  const { counts, summary } = panel.firstElementChild.dataset;
  for (const tab of tabs) tab.querySelector(".count").textContent = number(JSON.parse(counts)[tab.dataset.category]);
  byId("search-summary").textContent = summary;
});

tabs[0].parentElement.addEventListener("keydown", (event) => {
  const at = tabs.indexOf(event.target);
  const to = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  chooseCategory(tabs.at(to));
});

// Escape leaves a form before it closes the drawer.
document.addEventListener("keydown", (event) => {
  const form = event.key === "Escape" && event.target.closest(".item form, #new-item");
  if (!form) return;
  event.preventDefault();
  if (rowOf(form)) setEditing(rowOf(form), false);
  else setAdding(false);
});

let typing;
byId("item-search").elements.query.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(list, TYPING_MS[byId("item-search").elements.mode.value]);
});
