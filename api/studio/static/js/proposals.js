// "Remember this?": what an agent has proposed, one at a time.

import { register } from "./actions.js";
import { api, latestOnly } from "./api.js";
import { byId, slot, stamp } from "./dom.js";
import { deleteItem, itemsChanged } from "./memory.js";
import { say } from "./words.js";

const POLL_MS = 10_000;
const READING_MS = 700;
const CLAIMS_SHOWN = 5;
const POSTPONED = "postponed-proposal";

const place = byId("proposals");
const nextLook = latestOnly();
const pathOf = (button) => `/items/${button.closest("[data-item]").dataset.item}`;

async function look() {
  if (document.hidden) return;
  const page = await api("GET", "/items?state=proposed&limit=1", undefined, { signal: nextLook() }).catch(() => null);
  if (!page) return;
  const [newest] = page.items;
  if (!newest || newest.itemId === sessionStorage.getItem(POSTPONED)) return place.replaceChildren();
  const { item, shows } = place.firstElementChild?.dataset ?? {};
  const state = `${newest.itemVersion} ${newest.truth.verdict}`;
  if (item === newest.itemId && shows === state) return;
  const toast = stamp("proposal", { text: newest.text, model: newest.model ?? "" });
  Object.assign(toast.dataset, { item: newest.itemId, shows: state });
  for (const { verdict, text, now } of newest.truth.claims.slice(0, CLAIMS_SHOWN)) {
    slot(toast, "verdicts").append(stamp(`claim-${verdict}`, { text: now ? `${text} → ${now}` : text }));
  }
  // A press that was meant for the proposal before it must not decide this one.
  const buttons = item ? toast.querySelectorAll("button") : [];
  for (const button of buttons) button.disabled = true;
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), READING_MS);
  place.replaceChildren(toast);
}

register({
  async "save-proposal"(button) {
    await api("POST", `${pathOf(button)}/save`);
    await itemsChanged(say("saved"));
  },
  "discard-proposal": (button) => deleteItem(pathOf(button), say("discarded")),

  // Only the id is kept, and a newer proposal asks again.
  "postpone-proposals"(button) {
    sessionStorage.setItem(POSTPONED, button.closest("[data-item]").dataset.item);
    place.replaceChildren();
  },
});

if (document.body.dataset.role !== "reviewer") {
  for (const event of ["visibilitychange", "items-changed"]) document.addEventListener(event, look);
  setInterval(look, POLL_MS);
  look();
}
