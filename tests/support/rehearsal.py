"""The first use of a pattern, query or statement compiles it, so each zygote does some real work before it forks."""

import os
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.forks import ANALYSTS
from tests.support.repos import Repo

NOTE = """\
# Shop

- Settings are read by `load_cfg` in `app/cfg.py`.
- `total()` is in `app/cart.py`, and a cart is capped by `MAX_ITEMS = 50`.
- Coupons live in `app/coupons.py`. Run `make test`.
"""
_CONFIG = "def load_cfg(path):\n    with open(path) as file:\n        return file.read().splitlines()\n"
_CART = "MAX_ITEMS = 50\n\n\ndef total(lines):\n    return sum(lines)\n"


@contextmanager
def stage():
    """A repository whose note has gone stale, as the current folder. The environment is not put back."""
    kept = {name: os.environ[name] for name in ("PATH", ANALYSTS)}
    with TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(kept, HOME=home, STILLTRUE_HOME=f"{home}/state", GIT_CONFIG_NOSYSTEM="1")
        repo = Repo(Path(home, "shop"))
        others = {"app/cart.py": _CART, "app/coupons.py": "CODES = []\n", "Makefile": "test:\n"}
        repo.commit({"CLAUDE.md": NOTE, "app/cfg.py": _CONFIG} | others)
        repo.commit({"app/cfg.py": None, "app/settings.py": _CONFIG.replace("load_cfg", "read_config")})
        repo.commit({"app/cart.py": _CART.replace("50", "200"), "app/coupons.py": None})
        with chdir(repo.path):
            yield repo
