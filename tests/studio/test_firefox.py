"""The main screens in Firefox, driven through geckodriver. Playwright drives only its own build of Firefox."""

import shutil

import httpx
import pytest

from tests.support.api import ok
from tests.support.browser import OVERFLOWING, Member
from tests.support.processes import Daemon, wait_until

pytestmark = pytest.mark.needs_firefox

# Firefox's own calls home go to a port of this machine where nothing listens. Loopback addresses pass the proxy by.
OFFLINE = {"proxyType": "manual", "httpProxy": "127.0.0.1:9", "sslProxy": "127.0.0.1:9"}


class Firefox(Daemon):
    def command(self):
        assert shutil.which("geckodriver"), "This test needs `geckodriver` and `firefox` on PATH."
        return ["geckodriver", "--port", str(self.port), "--websocket-port", "0"]

    def answers(self):
        try:
            return httpx.get(f"http://127.0.0.1:{self.port}/status", verify=False).is_success
        except httpx.TransportError:
            return False

    def __enter__(self):
        super().__enter__()
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}/session", timeout=120, verify=False)
        return self

    def __exit__(self, *failure):
        self.http.delete(str(self.http.base_url).rstrip("/"))
        self.http.close()
        super().__exit__(*failure)

    def begin(self):
        options = {"args": ["-headless", "--width=1440", "--height=900"]}
        wanted = {"moz:firefoxOptions": options, "proxy": OFFLINE, "timeouts": {"implicit": 45_000}}
        address = str(self.http.base_url).rstrip("/")
        session = ok(self.http.post(address, json={"capabilities": {"alwaysMatch": wanted}}))["value"]
        self.http.base_url = f"{address}/{session['sessionId']}"

    def ask(self, path, **body):
        return ok(self.http.post(path, json=body))["value"]

    def evaluate(self, expression, *arguments):
        """Firefox answers null when the page is replaced under the script, which then runs again in the new one."""
        script = f"return [{expression}]"
        return wait_until(lambda: self.ask("execute/sync", script=script, args=arguments), "a page that stays")[0]

    def click(self, selector):
        (element,) = self.ask("element", using="css selector", value=selector).values()
        self.ask(f"element/{element}/click")

    def type(self, text):
        strokes = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self.ask("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def sees(self, selector, text):
        shown = "[...document.querySelectorAll(arguments[0])].map((each) => each.innerText).join()"
        wait_until(lambda: text in self.evaluate(shown, selector), f"{text!r} in {selector}")
        assert not self.evaluate(f"({OVERFLOWING})()")


def test_a_check_is_started_reviewed_and_read_in_firefox(server, sqlite_context, shop):
    member = Member(server, sqlite_context)
    member.add_project(shop)
    with Firefox() as firefox:
        firefox.begin()
        firefox.ask("url", url=f"{server.url}{member.link}&next=/jobs/new")
        firefox.click("main .primary")
        firefox.sees(".page-head .badge", "Succeeded")
        firefox.click(".page-head .primary")
        firefox.sees("[data-side=now]", "def read_config(path):")
        firefox.type("adg")
        firefox.sees("#patch", "+- Settings are read by `read_config`")
        firefox.sees("#show-decided", "2")
        firefox.ask("url", url=f"{server.url}/projects")
        firefox.sees(".tile", "still true")
        firefox.ask("url", url=f"{server.url}/sources")
        firefox.click("[data-action=read]")
        firefox.sees("#reader .tag", "Renamed")
        firefox.click("#reader [data-action=close]")
        firefox.click("#open-memory")
        firefox.click("[data-action=new-item]")
        firefox.type("Answer briefly.")
        firefox.click("#new-item .primary")
        firefox.sees("#item-panel", "Answer briefly.")
    member.close()
