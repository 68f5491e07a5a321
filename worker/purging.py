"""Carry out the deletions and erasures whose grace has ended."""

from stilltrue.settings import Settings
from store.database import Database
from store.memory.erasure import due_erasures, erase_user, purge_items
from worker.cache import wipe_cache
from worker.catching_up import record_printed


def purge_due(settings: Settings, database: Database) -> None:
    record_printed(settings, database)
    purge_items(database)
    for owner in due_erasures(database):
        wipe_cache(settings.cache_dir)
        erase_user(database, owner)
        wipe_cache(settings.cache_dir)  # again, for what the user's jobs cached before they were cancelled
