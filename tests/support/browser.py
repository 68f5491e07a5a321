"""Chromium from PATH, and a person who uses Studio in it."""

import shutil
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import httpx
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from service.admin.access import issue_link
from service.projects.registry import add_project
from stilltrue.notes import USUAL_NOTES
from store.tokens import issue_token
from tests.support.api import follow, ok, submit

PATIENCE_MS = 45_000
SIZES = {"desktop": (1440, 900), "tablet": (1024, 768), "phone": (390, 844)}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# The same engine without the browser's own windows.
_SHELL = "chromium-headless-shell"
# Only the last list of features counts, so the last three lines repeat Playwright's.
_UNWANTED_FEATURES = """
    WebUIOmniboxPopup WebUIOmniboxAimPopup PreloadTopChromeWebUI InitialWebUI WebUIReloadButton
    SpareRendererForSitePerProcess RenderDocument ProactivelySwapBrowsingInstance
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
    HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints
    PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning
""".split()  # noqa: SIM905
# No page of Chromium's own in each window, fewer processes, and no optimising of scripts that run once.
_THRIFTY = (
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    "--enable-features=NetworkServiceInProcess2",
    "--in-process-gpu",
    "--disable-site-isolation-trials",
    "--renderer-process-limit=1",
    "--js-flags=--no-maglev --no-turbofan",
)
# A third of an audit is parsing the same few colours again.
_REMEMBER_COLOURS = """() => {
  const {prototype} = axe.commons.color.Color, {parseString} = prototype, known = new Map();
  prototype.parseString = function (text) {
    if (known.has(text)) return Object.assign(this, known.get(text));
    const {r, g, b, alpha} = parseString.call(this, text);
    known.set(text, {r, g, b, alpha});
    return this;
  };
}"""
# A rule's impact overrides that of its checks, so a lesser rule could add nothing. Handing axe's whole result to
# Python would take longer than the audit.
_SERIOUS = """async () => {
  const lesser = axe._audit.rules.filter((rule) => ["minor", "moderate"].includes(rule.impact));
  const rules = Object.fromEntries(lesser.map((rule) => [rule.id, {enabled: false}]));
  return (await axe.run({rules, resultTypes: ["violations"], selectors: false})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((node) => [each.id, node.html, node.failureSummary]));
}"""

# What sticks out of the window, or makes a pane scroll sideways. Tables in notes may scroll.
OVERFLOWING = """() => [...document.querySelectorAll("html, main, main *, dialog[open], dialog[open] *")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1 && !each.matches("table, textarea"))
  .filter((each) => each === document.documentElement || getComputedStyle(each).overflowX === "auto")
  .map((each) => each.cloneNode().outerHTML)"""


@contextmanager
def chromium(*, thrifty=False):
    """A test is thrifty. A benchmark measures the browser that people have."""
    names, switches = ((_SHELL, *_BROWSERS), _THRIFTY) if thrifty else (_BROWSERS, ())
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Studio's tests need `chromium` on PATH."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic", *switches]
        )
        yield browser
        browser.close()


class Member:
    """Has a client for the API, and a `link` that signs a browser in."""

    def __init__(self, server, context):
        self.server, self.context = server, context
        with context.database.write() as connection:
            self.token = issue_token(connection, context.caller, "bearer").secret
            self.link = f"/sign-in?code={issue_link(connection, context.caller)}"
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False)

    def close(self):
        self.http.close()

    def add_project(self, repo):
        """As the CLI would: no request may name a path."""
        local = replace(self.context, caller=replace(self.context.caller, local=True))
        return add_project(local, repo.path).project_id

    def check(self, repo, revision="main", **fields):
        """Has the server run a real check, and returns the job's id."""
        project = {"revision": revision, "notes": list(USUAL_NOTES)}
        job_id = submit(self.http, self.add_project(repo), project=project, **fields)["jobId"]
        assert follow(self.http, job_id)[-1]["state"] == "succeeded", self.http.get(f"/v1/jobs/{job_id}").text
        return job_id

    def items(self, **query):
        return ok(self.http.get("/v1/items", params=query))["items"]


def new_tab(browser, server, **options):
    """In a window of its own, which shares no cookie with another."""
    options = {"viewport": _viewport("desktop"), "locale": "en-GB", "reduced_motion": "reduce"} | options
    window = browser.new_context(base_url=server.url, **options)
    window.set_default_timeout(PATIENCE_MS)
    return window.new_page()


def reset_tab(page):
    """As new, but for its process and its caches."""
    page.unroute_all(behavior="ignoreErrors")
    page.context.set_offline(False)
    page.evaluate("if (origin !== 'null') { localStorage.clear(); sessionStorage.clear() }")
    page.goto("about:blank")
    page.context.clear_cookies()
    page.set_viewport_size(_viewport("desktop"))
    page.emulate_media(color_scheme="light")
    page.mouse.move(0, 0)


def _viewport(size):
    return dict(zip(("width", "height"), SIZES[size], strict=True))


class User(Member):
    """Signed in by link, in `tab` or else a new one. `errors` holds what the console complained of."""

    def __init__(self, browser, server, context, tab=None, **options):
        super().__init__(server, context)
        self.page = tab or new_tab(browser, server, **options)
        self.window, self.errors, self._undoing = self.page.context, [], ExitStack()
        if tab:
            self._undoing.callback(reset_tab, tab)
        else:
            self._undoing.callback(self.window.close)
        self._listen("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self._listen("pageerror", lambda error: self.errors.append(str(error)))
        self.window.request.get(self.link, max_redirects=0)

    def close(self):
        self._undoing.close()
        super().close()

    def _listen(self, event, listener):
        self.page.on(event, listener)
        self._undoing.callback(self.page.remove_listener, event, listener)

    def record_requests(self):
        """A list that gains every URL that is asked for from now on."""
        urls = []
        self._listen("request", lambda request: urls.append(request.url))
        return urls

    def open(self, path):
        self.page.goto(path)
        self.settle()
        return self.page

    def settle(self):
        self.page.locator("[aria-busy=true], .skeleton").first.wait_for(state="detached")

    @contextmanager
    def refused(self, *causes):
        """Chromium logs every request that fails, even where showing that failure is what is being tested."""
        yield
        self.page.evaluate("0")
        expected = [each for each in self.errors if "Failed to load" in each and any(c in each for c in causes)]
        assert expected
        self.errors[:] = [each for each in self.errors if each not in expected]

    def audit(self):
        self.settle()
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE_SCRIPT)
            self.page.evaluate(_REMEMBER_COLOURS)
        assert not (violations := self.page.evaluate(_SERIOUS)), violations
        assert not self.page.evaluate(OVERFLOWING)

    def audit_everywhere(self):
        """At each size, and in each theme."""
        for size, theme in (("phone", "light"), ("tablet", "dark"), ("desktop", "light")):
            self.resize(size)
            self.page.emulate_media(color_scheme=theme)
            self.audit()

    def resize(self, size):
        self.page.set_viewport_size(_viewport(size))
