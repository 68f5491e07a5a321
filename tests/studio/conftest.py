import secrets
from contextlib import ExitStack, closing
from functools import cache

import pytest

from service.context import local_context
from stilltrue.settings import Settings
from tests.support.browser import Member, User, chromium, new_tab
from tests.support.databases import context_of
from tests.support.repos import Repo
from tests.support.servers import Server

CONFIG = """\
MAX_ITEMS = 50


def load_cfg(path):
    with open(path) as file:
        lines = [line.strip() for line in file if line.strip()]
    return dict(line.split("=", 1) for line in lines)
"""
NOTE = """\
# Shop

- Settings are read by `load_cfg` in `app/cfg.py`.
- A cart is capped by `MAX_ITEMS = 50`.
- Coupons live in `app/coupons.py`.
- Totals come from `total_cents` in `app/cart.py`.
"""

_launched = ExitStack()
_usual_tab = cache(new_tab)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("needs_browser")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Playwright keeps an event loop running in this thread, which other folders' tests must not meet."""
    try:
        return (yield)
    finally:
        if not nextitem or nextitem.path.parent != item.path.parent:
            _launch.cache_clear()
            _usual_tab.cache_clear()
            _launched.close()


def pytest_unconfigure():
    _launched.close()  # after an interrupt


@cache
def _launch():
    return _launched.enter_context(chromium(thrifty=True))


@pytest.fixture
def browser():
    """Shared by the tests that follow one another."""
    return _launch()


@pytest.fixture(scope="session")
def _shared():
    with ExitStack() as stack:
        yield stack, []


@pytest.fixture
def shared_server(_shared, tmp_path_factory, home):
    """Tests share it, each in its own workspace. It starts within a test, where the environment has been cleaned."""
    stack, started = _shared
    if not started:
        folder = tmp_path_factory.mktemp("studio")
        context = stack.enter_context(local_context(Settings(folder / "state")))
        started += [stack.enter_context(Server(HOME=folder, STILLTRUE_HOME=folder / "state")), context]
    return started


@pytest.fixture
def sign_in(browser):
    """`sign_in(server, context)`. The test fails if that user's console shows any error."""
    users = []

    def start(server, context, **options):
        users.append(User(browser, server, context, **options))
        return users[-1]

    yield start
    errors = [error for user in users for error in user.errors]
    for user in users:
        user.close()
    assert not errors


@pytest.fixture
def join(shared_server, sign_in):
    """`join(name, role)` is a user of this test's workspace."""
    (server, context), workspace = shared_server, secrets.token_hex(4)

    def start(name="ana", role="operator", **options):
        return sign_in(server, context_of(context, f"{name}-{workspace}", role, workspace), **options)

    return start


@pytest.fixture
def user(join, browser, shared_server):
    """In a tab that earlier tests have warmed. A test that leaves more than `reset_tab` undoes calls `join` itself."""
    return join(tab=_usual_tab(browser, shared_server[0]))


@pytest.fixture
def member(shared_server):
    """Has no browser."""
    server, context = shared_server
    with closing(Member(server, context_of(context, "ana", "operator", secrets.token_hex(4)))) as member:
        yield member


@pytest.fixture
def shop(tmp_path):
    """Three commits have each made one line of its note stale. The fourth line holds."""
    repo = Repo(tmp_path / "shop")
    cart = "def total_cents(lines):\n    return sum(lines)\n"
    repo.commit({"app/cfg.py": CONFIG, "app/cart.py": cart, "app/coupons.py": "CODES = []\n", "CLAUDE.md": NOTE})
    renamed = CONFIG.replace("load_cfg", "read_config")
    repo.commit({"app/cfg.py": renamed}, "Rename the loader")
    repo.commit({"app/cfg.py": renamed.replace("50", "200")}, "Allow larger carts")
    repo.commit({"app/coupons.py": None}, "End the coupon scheme")
    return repo
