"""How much space Stilltrue takes, and giving it back."""

from typing import NamedTuple

from service.context import Context
from store.retention import apply_retention
from store.schema import full_metadata
from store.usage import database_bytes, read_usage
from worker.access import Access
from worker.cache import wipe_cache
from worker.mirrors import Mirrors, size_of


class Storage(NamedTuple):
    """`parts` has the count and the stored bytes of each kind of thing in the database, in every workspace."""

    database_bytes: int
    parts: dict[str, tuple[int, int]]
    cache_bytes: int
    mirror_bytes: int

    @property
    def total_bytes(self) -> int:
        return self.database_bytes + self.cache_bytes + self.mirror_bytes


def measure_storage(context: Context) -> Storage:
    with context.database.read() as connection:
        size, parts = database_bytes(connection), read_usage(connection)
    return Storage(size, parts, size_of(context.settings.cache_dir), size_of(context.settings.mirror_dir))


def free_storage(context: Context, *, older_than_days: float | None, caches: bool) -> int:
    """By default, what has outlived its retention period. Returns how many jobs were deleted."""
    settings = context.settings
    days = (settings.job_retention_days or float("inf")) if older_than_days is None else older_than_days
    deleted = apply_retention(context.database, days)
    context.database.rewrite(full_metadata().sorted_tables)
    if caches:
        wipe_cache(settings.cache_dir)
    Mirrors(Access.of(settings)).trim(0 if caches else settings.cache_retention_days)
    return deleted
