// "Remember this?": what an agent has proposed, one at a time.

import { register } from "./actions.js";
import { api, latestOnly } from "./api.js";
import { byId, stamp } from "./dom.js";
import { deleteItem, itemsChanged } from "./memory.js";
import { say } from "./words.js";

const POLL_MS = 10_000;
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
  const { item, version } = place.firstElementChild?.dataset ?? {};
  if (item === newest.itemId && Number(version) === newest.itemVersion) return;
  const toast = stamp("proposal", { text: newest.text, model: newest.model ?? "" });
  Object.assign(toast.dataset, { item: newest.itemId, version: newest.itemVersion });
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
