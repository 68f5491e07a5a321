// Moving through the Inbox and deciding its cards.

import { holdKeys, register, registerKeys } from "./actions.js";
import { api, html, latestOnly, Refusal } from "./api.js";
import { byId, complain, keepingFocus, load, notify, openDialog, pause, refresh, saveFile } from "./dom.js";
import { dropDraft } from "./drafts.js";
import { keepUrlDraft } from "./new-job.js";
import { promote } from "./promoting.js";
import { go } from "./shell.js";
import { say } from "./words.js";

const FIRST_CHECK_POLL_MS = 3000;

const inspector = byId("inspector");
const nextCard = latestOnly();
const cards = () => [...document.querySelectorAll("#queue .card")];
const current = () => document.querySelector("#queue .card[aria-current]");
const pageLink = (rel) => document.querySelector(`#queue a[rel="${rel}"]`);
const jobId = () => byId("toolbar").dataset.job;
const reviewForm = () => inspector.querySelector("form");
const cardUrl = ({ job, card }) => `/parts/jobs/${job}/cards/${card}`;
const review = ({ job, card }, body) => api("POST", `/jobs/${job}/inbox/${card}/review`, body);

// Who keeps what is accepted. For a stale card it is nobody, unless the user says so: the note is what matters.
const owners = { candidate: "personal", stale: "" };
let deciding = false;

// The job goes into the address too: a card's number means nothing in the next check.
function remember(cardId) {
  const url = new URL(location);
  url.searchParams.set("job", jobId());
  if (cardId) url.searchParams.set("card", cardId);
  else url.searchParams.delete("card");
  history.replaceState(history.state, "", url);
}

function show(card, { focus = false } = {}) {
  current()?.removeAttribute("aria-current");
  const signal = nextCard();
  if (!card) {
    byId("main").classList.remove("inspecting");
    inspector.replaceChildren();
    return focus && byId("main").focus();
  }
  card.setAttribute("aria-current", "true");
  // Some browsers start Tab from what `scrollIntoView` showed, which would skip the header of a page just opened.
  if (focus || card !== cards()[0]) card.scrollIntoView({ block: "nearest" });
  else byId("queue").scrollTo(0, 0);
  if (focus) card.focus({ preventScroll: true });
  return holdKeys(load(inspector, cardUrl({ job: jobId(), card: card.dataset.card }), { signal }));
}

function select(card) {
  remember(card?.dataset.card);
  return show(card, { focus: true });
}

function showFromAddress() {
  const named = byId(`card-${new URLSearchParams(location.search).get("card")}`);
  const wasInspecting = byId("main").classList.contains("inspecting") && !cards()[0]?.checkVisibility();
  const left = wasInspecting && byId(`card-${reviewForm()?.dataset.card}`);
  byId("main").classList.toggle("inspecting", Boolean(named));
  return show(named ?? (left || cards()[0]), { focus: wasInspecting && !named });
}

async function step(by) {
  const neighbour = cards()[cards().indexOf(current()) + by];
  const page = pageLink(by > 0 ? "next" : "prev");
  if (neighbour) return select(neighbour);
  if (!page) return;
  await go(page.href);
  await select(cards().at(by > 0 ? 0 : -1));
}

// The decided card stays on the screen until the next has come, and takes no second decision meanwhile.
async function decide(body) {
  if (deciding || inspector.ariaBusy) return {};
  deciding = true;
  return decideShown(body).finally(() => (deciding = false));
}

// Accepting can settle other cards of the same entry, so the list is read again.
async function decideShown(body) {
  const form = reviewForm();
  const shown = form.dataset;
  const following = cards().slice(cards().indexOf(current()) + 1);
  const kept = cards().length - following.length - 1;
  const reviewed = await review(shown, body);
  const undo = body.action === "reopen" ? null : () => holdKeys(reopen(shown));
  const skipped = shown.kind === "stale" && body.action === "reject";
  dropDraft(form);
  notify(say(reviewed.corrects ? "corrected" : skipped ? "skipped" : (reviewed.outcome ?? "reopened")), { undo });
  remember(null);
  await refresh();
  if (!cards().length && pageLink("prev")) await go(pageLink("prev").href);
  await select(following.map(({ id }) => byId(id)).find(Boolean) ?? cards()[kept] ?? cards().at(-1));
  return reviewed;
}

async function reopen(shown) {
  await review(shown, { action: "reopen" });
  notify(say("reopened"));
  await refresh();
  await select(byId(`card-${shown.card}`) ?? cards()[0]);
}

function edit() {
  inspector.querySelector(".editor").hidden = false;
  reviewForm().elements.text.focus();
}

function applyOwner() {
  const { elements, dataset } = reviewForm();
  const owner = owners[dataset.kind];
  if (!elements.owner) return;
  elements.owner.value = owner;
  elements.category.hidden = !owner;
  for (const [id, isNeeded] of [["move", owner === "project"], ["acknowledge", Boolean(owner)]]) {
    if (!byId(id)) continue;
    byId(id).hidden = !isNeeded;
    byId(id).control.required = isNeeded;
  }
}

register({
  async select(card) {
    byId("main").classList.add("inspecting");
    // Where the card takes the whole screen, it is a step that the browser's Back undoes.
    const coversList = !card.checkVisibility();
    if (coversList) {
      remember(null);
      history.pushState({ coversList }, "");
    }
    await select(card);
    if (coversList) inspector.querySelector(".back")?.focus();
  },

  back() {
    if (history.state?.coversList) return history.back();
    byId("main").classList.remove("inspecting");
    remember(null);
    current().focus();
  },

  "open-patch"() {
    byId("patch-body").replaceChildren();
    openDialog("patch");
    return load(byId("patch-body"), `/parts/jobs/${jobId()}/patches`);
  },

  async "download-corrections"({ dataset }) {
    const { items } = await api("GET", `/jobs/${jobId()}/patches`);
    saveFile(dataset.name, new Blob([items[dataset.position].patch]));
  },

  "remove-entry": () => holdKeys(decide({ action: "accept", remove: true })),
  decide: (button) => holdKeys(decide({ action: button.dataset.decision })),
  "edit-card": edit,

  async accept({ elements, dataset }, { submitter }) {
    const owner = owners[dataset.kind];
    const { text, category, acknowledgeConflict, moveToProject } = elements;
    const edited = text.value !== text.defaultValue;
    if (!text.value.trim() || ("mustEdit" in text.dataset && !edited)) {
      edit();
      throw new Refusal("edit_required");
    }
    const body = {
      action: "accept",
      text: edited ? text.value : null,
      category: category.value,
      ...(owner ? { owner } : { keep: false }),
      acknowledgeConflict: acknowledgeConflict?.checked,
      moveToProject: moveToProject?.checked,
    };
    const { item } = await holdKeys(decide(body)).catch((error) => {
      if (error.code === "edit_required") edit();
      throw error;
    });
    if (item && submitter?.name === "promote") await promote(item.itemId);
  },

  "choose-owner"(choice) {
    owners[choice.form.dataset.kind] = choice.value;
    applyOwner();
  },

  // Only the code is replaced, so that an edit in progress stays.
  async "show-claim"(chip) {
    const part = await html(`${cardUrl(reviewForm().dataset)}?claim=${chip.dataset.claim}`, { signal: nextCard() });
    keepingFocus(() => {
      for (const name of ["#exhibits", "#why", ".chips"]) inspector.querySelector(name).replaceWith(part.querySelector(name));
    });
  },

  "toggle-filters"(button) {
    button.ariaExpanded = button.ariaExpanded !== "true";
  },
});

function offerChecks({ target, newState }) {
  if (target.id === "checks" && newState === "open") load(target, `/parts/jobs/${jobId()}/checks`);
}

async function awaitFirstCheck() {
  for (;;) {
    await pause(FIRST_CHECK_POLL_MS);
    const summary = document.hidden ? null : await api("GET", "/inbox/summary").catch(() => null);
    if (summary?.jobId) return reloadWhenIdle();
  }
}

let typedAt = -Infinity;

async function reloadWhenIdle() {
  while (document.querySelector("dialog[open], [data-working]") || performance.now() - typedAt < FIRST_CHECK_POLL_MS) {
    await pause(FIRST_CHECK_POLL_MS / 6);
  }
  keepUrlDraft();
  location.reload();
}

// The API answers once the candidates have been sorted out.
async function completeCounts() {
  if (!("uncounted" in byId("toolbar").dataset)) return;
  await api("GET", `/inbox/summary?jobId=${jobId()}`);
  if (deciding || byId("main").ariaBusy) return;
  await holdKeys(refresh());
  byId(`card-${reviewForm()?.dataset.card}`)?.setAttribute("aria-current", "true");
}

if (inspector) {
  registerKeys({ j: () => step(1), k: () => step(-1) });
  inspector.addEventListener("loaded", applyOwner);
  inspector.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape" || !target.closest(".editor")) return;
    reviewForm().elements.text.value = reviewForm().elements.text.defaultValue;
    dropDraft(reviewForm());
    target.closest(".editor").hidden = true;
    current().focus();
  });
  // A popover's events do not bubble.
  byId("main").addEventListener("beforetoggle", offerChecks, { capture: true });
  document.addEventListener("navigated", showFromAddress);
  Promise.resolve(showFromAddress()).then(completeCounts).catch(complain);
} else if (document.querySelector("[data-awaits-check]")) {
  addEventListener("input", () => (typedAt = performance.now()));
  awaitFirstCheck();
}
