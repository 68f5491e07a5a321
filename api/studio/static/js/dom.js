// Templates, notices, dialogs, and regions of the page that are loaded again.

import { html, latestOnly, wasDropped } from "./api.js";
import { restoreDrafts } from "./drafts.js";
import { explain, localiseTimes } from "./words.js";

const NOTICE_MS = 10_000;

export const byId = (id) => document.getElementById(id);
export const slot = (root, name) => root.querySelector(`[data-slot="${name}"]`);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const topDialog = () => opened.findLast((dialog) => dialog.open);

let opened = [];

export function stamp(templateId, texts = {}) {
  const element = byId(templateId).content.firstElementChild.cloneNode(true);
  for (const [name, text] of Object.entries(texts)) slot(element, name).textContent = text;
  return element;
}

export function openDialog(id) {
  const dialog = byId(id);
  opened = [...opened.filter((each) => each.open && each !== dialog), dialog];
  dialog.querySelector(".notices").replaceChildren();
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return dialog;
}

export function confirmed({ title, text, yes }) {
  byId("confirm-title").textContent = title;
  slot(byId("confirm"), "text").textContent = text;
  slot(byId("confirm"), "yes").textContent = yes;
  const dialog = openDialog("confirm");
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

// Nothing outside a modal dialog can be reached or is announced, so each dialog has its own place for notices.
export function notify(text, { undo, lasting = false } = {}) {
  const notice = stamp("notice", { text });
  if (undo) {
    slot(notice, "undo").addEventListener("click", () => {
      notice.remove();
      undo().catch(complain);
    });
  } else {
    slot(notice, "undo").remove();
  }
  (topDialog()?.querySelector(".notices") ?? byId("notices")).replaceChildren(notice);
  const expire = () => (notice.matches(":hover, :focus-within") ? setTimeout(expire, NOTICE_MS) : notice.remove());
  if (!lasting) setTimeout(expire, undo ? 2 * NOTICE_MS : NOTICE_MS / 2);
}

export function complain(error, form) {
  if (wasDropped(error)) return;
  if (!error.code) reportError(error);
  const place = form?.isConnected && form.querySelector(".problem");
  if (place) place.textContent = explain(error);
  else notify(explain(error), { lasting: true });
}

export function keepingFocus(change) {
  const { id, selectionStart, selectionEnd } = document.activeElement;
  change();
  if (!id || document.activeElement !== document.body) return;
  byId(id)?.focus({ preventScroll: true });
  if (byId(id)?.matches("textarea")) byId(id).setSelectionRange(selectionStart, selectionEnd);
}

// A button that is replaced between its press and its release is never clicked, so redrawing waits for the release.
let press = null;

function beginPress({ target, key }) {
  if ((key ?? " ") === " " && target.closest?.("button, a, summary, label")) press ??= Promise.withResolvers();
}

function endPress({ type, buttons }) {
  if (type === "pointermove" && buttons) return;
  if (press) setTimeout(press.resolve);
  press = null;
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, beginPress, { capture: true });
for (const type of ["pointerup", "pointercancel", "pointermove", "keyup", "contextmenu"]) addEventListener(type, endPress, { capture: true });
addEventListener("blur", endPress);

async function released(signal) {
  while (press) await press.promise;
  signal?.throwIfAborted();
}

// Fills `target` with a part from the server, or with why it could not be had and a way to try again.
// A refusal whose code is in `options.handles` is left to the caller.
export async function load(target, url, options = {}) {
  if (!target.firstElementChild) target.append(stamp("loading"));
  target.ariaBusy = "true";
  try {
    const part = await html(url, options);
    await released(options.signal);
    localiseTimes(part);
    restoreDrafts(part);
    keepingFocus(() => target.replaceChildren(...part.body.childNodes));
    target.ariaBusy = null;
    target.dispatchEvent(new Event("loaded"));
  } catch (error) {
    if (wasDropped(error)) return;
    if (options.handles?.includes(error.code)) throw error;
    const failure = stamp("failure", { text: explain(error) });
    failure.querySelector("button").addEventListener("click", () => load(target, url, options));
    target.replaceChildren(failure);
    target.ariaBusy = null;
  }
}

const nextRefresh = latestOnly();

// Loads the page's address again and replaces its regions, keeping focus, scrolling and ticked boxes.
export async function refresh() {
  const main = byId("main");
  main.ariaBusy = "true";
  const signal = nextRefresh();
  try {
    const page = await html(location.href, { signal });
    await released(signal);
    localiseTimes(page);
    restoreDrafts(page);
    keepingFocus(() => {
      for (const region of document.querySelectorAll("[data-region]")) {
        const fresh = page.getElementById(region.id);
        if (!fresh) return location.reload();
        const { scrollTop } = region;
        const ticked = [...region.querySelectorAll("input[id]:checked")];
        region.replaceWith(fresh);
        fresh.scrollTop = scrollTop;
        for (const { id } of ticked) if (byId(id)) byId(id).checked = true;
      }
    });
  } finally {
    if (!signal.aborted) main.ariaBusy = null;
  }
}

export function saveFile(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
