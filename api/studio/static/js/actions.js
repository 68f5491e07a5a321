// Markup names what it does in `data-action`, `data-change`, `data-submit` and `data-key`. Modules register the names.

import { complain, pause, topDialog } from "./dom.js";

const handlers = {};
const keys = {};
const busy = new Set();
let typed = Promise.resolve();
let failures = 0;

export const register = (named) => Object.assign(handlers, named);
export const registerKeys = (named) => Object.assign(keys, named);

// Keys that are typed meanwhile wait for this, so that each meets the screen that the one before it left.
export function holdKeys(work) {
  busy.add(work);
  return work.finally(() => busy.delete(work));
}

async function run(name, element, event) {
  const form = element.closest("form");
  form?.querySelector(".problem")?.replaceChildren();
  try {
    await handlers[name](element, event);
  } catch (error) {
    failures += 1;
    complain(error, form);
  }
}

// A disabled button would lose the focus.
async function runOnce(name, element, event) {
  if (element.dataset.working) return;
  element.dataset.working = "true";
  await run(name, element, event);
  delete element.dataset.working;
}

export const isPlainClick = (event) => !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);

// The second half of a double click, or a key that is held down, would meet whatever the first press brought up.
function ignoreRepeat(event) {
  const again = event.type === "click" ? event.detail > 1 : event.repeat && ["Enter", " "].includes(event.key);
  if (!again || !event.target.closest("button:not([role=tab])")) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["click", "keydown"]) document.addEventListener(type, ignoreRepeat, { capture: true });

document.addEventListener("click", (event) => {
  const element = event.target.closest("[data-action]");
  if (!element || (element.href && !isPlainClick(event))) return;
  event.preventDefault();
  runOnce(element.dataset.action, element, event);
});

document.addEventListener("change", (event) => {
  const element = event.target.closest("[data-change]");
  if (element) run(element.dataset.change, element, event);
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.submit) return;
  event.preventDefault();
  runOnce(event.target.dataset.submit, event.target, event);
});

document.addEventListener("invalid", () => (failures += 1), { capture: true });

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.metaKey || event.ctrlKey) && target.matches("textarea")) {
    event.preventDefault();
    return event.repeat || target.form.requestSubmit();
  }
  if (event.metaKey || event.ctrlKey || event.altKey || document.body.dataset.shortcuts === "off") return;
  if (isTyping() || topDialog() || !/^[a-z?]$/.test(key)) return;
  event.preventDefault();
  // Holding a key down may move through the cards, but must not decide them.
  if (event.repeat && (busy.size || !keys[key])) return;
  const known = failures;
  typed = typed.then(() => press(key, known)).catch(complain);
});

const isTyping = () => document.activeElement.matches("textarea, select, input:not([type=checkbox])");

// A key that was typed ahead of a failure was meant for another card.
async function press(key, knownFailures) {
  while (busy.size) await Promise.allSettled(busy).then(() => pause(0));
  if (failures > knownFailures || isTyping() || topDialog()) return;
  if (keys[key]) return keys[key]();
  const control = document.querySelector(`[data-key="${key}"]`);
  if (control?.matches("select")) {
    control.selectedIndex = (control.selectedIndex + 1) % control.length;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    control?.click();
  }
}
