// An item as a file for the repository. The user applies the patch; nothing is written for them.

import { register } from "./actions.js";
import { api, latestOnly, readText } from "./api.js";
import { byId, complain, openDialog, saveFile, slot } from "./dom.js";

const form = byId("promote").querySelector("form");
const nextPreview = latestOnly();

export function promote(itemId) {
  form.reset();
  form.dataset.promoted = itemId;
  form.querySelector(".problem").replaceChildren();
  slot(form, "preview").hidden = slot(form, "unchecked").hidden = true;
  openDialog("promote");
  return render(nextPreview()).catch((error) => complain(error, form));
}

async function render(signal) {
  const { form: kind, heading, existing } = form.elements;
  const file = kind.value === "agents" && existing.files[0];
  slot(form, "existing").hidden = kind.value !== "agents";
  const wanted = { form: kind.value, title: heading.value.trim() || null, existing: file ? await readText(file) : null };
  const promotion = await api("POST", `/items/${form.dataset.promoted}/promote`, wanted, { signal });
  slot(form, "path").textContent = promotion.path;
  slot(form, "content").textContent = slot(form, "copy").dataset.text = promotion.content;
  slot(form, "unchecked").hidden = promotion.truth.verdict !== "unchecked";
  slot(form, "preview").hidden = false;
  return promotion;
}

register({
  "preview-promotion": () => render(nextPreview()),

  async "download-patch"() {
    const { path, patch } = await render();
    saveFile(`${path.split("/").pop()}.patch`, new Blob([patch]));
  },
});
