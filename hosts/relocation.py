"""Stores that a repository names or contains, which it must not be able to point elsewhere."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hosts.checkouts import Checkout
from hosts.contract import Store
from hosts.files import real_path
from hosts.machine import Machine


def checkouts_to_search(machine: Machine, stores: Iterable[Store]) -> list[Checkout]:
    """The known projects and, when everything is wanted, those that these stores were traced to."""
    traced = () if machine.focused else (checkout for store in stores for checkout in store.about.checkouts)
    return list(dict.fromkeys([*machine.checkouts, *traced]))


def relocated(machine: Machine, checkout: Checkout, settings_file: Path | None, store: Store) -> Store:
    """`store` is where a settings file inside the checkout says that memory is; None stands for the user's own."""
    root = real_path(store.root)
    if root.is_relative_to(checkout.root):
        return replace(store, root=root, anchor=checkout.root)
    if settings_file is None:
        # The user's path can still leave the checkout through a link that came with it.
        return replace(store, untrusted=store.root.is_relative_to(checkout.root))
    return replace(store, untrusted=not machine.is_users_own(checkout, settings_file))
