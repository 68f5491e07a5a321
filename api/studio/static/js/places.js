// The chosen workspace is a cookie, which tabs share. So where a user has several, each address names its own.

const { workspace, workspaces } = document.body.dataset;

export function here(address) {
  const url = new URL(address, location);
  if (Number(workspaces) > 1 && url.origin === location.origin) url.searchParams.set("workspace", workspace);
  return url.href;
}

// It never ends, so that whatever asked for it stays busy until the next page is there.
export function leaveFor(address) {
  location.assign(here(address));
  return new Promise(() => {});
}

if (Number(workspaces) > 1) {
  history.replaceState(null, "", here(location.href));
  for (const type of ["pointerdown", "click"]) {
    document.addEventListener(type, ({ target }) => {
      const link = target.closest('a[href^="/"]');
      if (link) link.href = here(link.href);
    }, { capture: true });
  }
  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.matches("[role=search][action]")) formData.set("workspace", workspace);
  });
}
