"""The repository that the released commit checked. Its commits have the same ids wherever it is built."""

from pathlib import Path

from tests.support.repos import Repo

RECORDED = Path(__file__).parent / "25ccc77"
REMOTE = "https://example.invalid/acme/shop"
NOTE = """\
# Shop

- Settings are read by `load_cfg` in `app/cfg.py`.
- A cart is capped by `MAX_ITEMS = 50`.
- Coupons live in `app/coupons.py`.
- Refunds live in `app/refunds.py`.
- Totals come from `total_cents` in `app/cart.py`.
- Taxes are worked out in `app/tax.py`.
"""
CONFIG = """\
MAX_ITEMS = 50


def load_cfg(path):
    with open(path) as file:
        lines = [line.strip() for line in file if line.strip()]
    return dict(line.split("=", 1) for line in lines)
"""
CART = "def total_cents(lines):\n    prices = [line.price * line.count for line in lines]\n    return sum(prices)\n"
# An edit, a deletion and a new file: all that an overlay can hold.
UNCOMMITTED = {
    "app/cart.py": CART.replace("total_cents", "sum_cents"),
    "app/tax.py": None,
    "app/größe.py": "def size_of(parcel):\r\n    return parcel.width * parcel.height\r\n",
}


def build_shop(path):
    """The first four statements of its note are stale. `UNCOMMITTED` makes the other two so."""
    repo = Repo(path)
    repo.git("remote", "add", "origin", REMOTE)
    others = {"app/coupons.py": "CODES = []\n", "app/refunds.py": "DAYS = 14\n", "app/tax.py": "RATE = 0.2\n"}
    repo.commit({"CLAUDE.md": NOTE, "app/cfg.py": CONFIG, "app/cart.py": CART, **others})
    renamed = CONFIG.replace("load_cfg", "read_config")
    repo.commit({"app/cfg.py": renamed}, "Rename the loader")
    repo.commit({"app/cfg.py": renamed.replace("50", "200")}, "Allow larger carts")
    repo.commit({"app/coupons.py": None}, "End the coupon scheme")
    repo.commit({"app/refunds.py": None}, "Leave refunds to the bank")
    return repo
