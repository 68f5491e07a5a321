// Moving through the Inbox and deciding its cards.

import { holdKeys, register, registerKeys } from "./actions.js";
import { api, html, latestOnly, Refusal } from "./api.js";
import { byId, complain, keepingFocus, load, notify, pause, refresh } from "./dom.js";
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

let owner = "personal";

// The job goes into the address too: a card's number means nothing in the next check.
function remember(cardId) {
  const url = new URL(location);
  url.searchParams.set("job", jobId());
  if (cardId) url.searchParams.set("card", cardId);
  else url.searchParams.delete("card");
  history.replaceState(null, "", url);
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
  card.scrollIntoView({ block: "nearest" });
  if (focus) card.focus({ preventScroll: true });
  return holdKeys(load(inspector, cardUrl({ job: jobId(), card: card.dataset.card }), { signal }));
}

function select(card) {
  remember(card?.dataset.card);
  return show(card, { focus: true });
}

function showFromAddress() {
  const named = byId(`card-${new URLSearchParams(location.search).get("card")}`);
  byId("main").classList.toggle("inspecting", Boolean(named));
  return show(named ?? cards()[0]);
}

async function step(by) {
  const neighbour = cards()[cards().indexOf(current()) + by];
  const page = pageLink(by > 0 ? "next" : "prev");
  if (neighbour) return select(neighbour);
  if (!page) return;
  await go(page.href);
  await select(cards().at(by > 0 ? 0 : -1));
}

// Accepting can settle other cards of the same entry, so the list is read again.
async function decide(body) {
  const shown = reviewForm().dataset;
  const following = cards().slice(cards().indexOf(current()) + 1);
  const kept = cards().length - following.length - 1;
  const reviewed = await review(shown, body);
  const undo = body.action === "reopen" ? null : () => holdKeys(reopen(shown));
  notify(say(reviewed.outcome ?? "reopened"), { undo });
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
  const { elements } = reviewForm();
  if (elements.owner) elements.owner.value = owner;
  if (!elements.moveToProject) return;
  elements.moveToProject.required = owner === "project";
  byId("move").hidden = owner !== "project";
}

register({
  async select(card) {
    byId("main").classList.add("inspecting");
    await select(card);
    if (!card.checkVisibility()) inspector.querySelector(".back")?.focus();
  },

  back() {
    byId("main").classList.remove("inspecting");
    remember(null);
    current().focus();
  },

  decide: (button) => holdKeys(decide({ action: button.dataset.decision })),
  "edit-card": edit,

  async accept({ elements }, { submitter }) {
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
      owner,
      acknowledgeConflict: acknowledgeConflict?.checked,
      moveToProject: moveToProject?.checked,
    };
    const { item } = await holdKeys(decide(body));
    if (submitter?.name === "promote") await promote(item.itemId);
  },

  "choose-owner"(choice) {
    owner = choice.value;
    applyOwner();
  },

  // Only the code is replaced, so that an edit in progress stays.
  async "show-claim"(chip) {
    const part = await html(`${cardUrl(reviewForm().dataset)}?claim=${chip.dataset.claim}`, { signal: nextCard() });
    keepingFocus(() => {
      for (const name of ["#exhibits", ".chips"]) inspector.querySelector(name).replaceWith(part.querySelector(name));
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

async function reloadWhenIdle() {
  while (document.querySelector("dialog[open], main input:not(:placeholder-shown)")) await pause(FIRST_CHECK_POLL_MS);
  location.reload();
}

if (inspector) {
  registerKeys({ j: () => step(1), k: () => step(-1) });
  inspector.addEventListener("loaded", applyOwner);
  inspector.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape" || !target.closest(".editor")) return;
    reviewForm().elements.text.value = reviewForm().elements.text.defaultValue;
    target.closest(".editor").hidden = true;
    current().focus();
  });
  // A popover's events do not bubble.
  byId("main").addEventListener("beforetoggle", offerChecks, { capture: true });
  document.addEventListener("navigated", showFromAddress);
  showFromAddress();
} else if (byId("preparing")) {
  // The API answers once the Inbox has been made.
  api("GET", `/inbox/summary?jobId=${byId("preparing").dataset.job}`).then(reloadWhenIdle, complain);
} else if (document.querySelector("[data-awaits-check]")) {
  awaitFirstCheck();
}
