"""Record the checks that have printed since the store was last used."""

from stilltrue.settings import Settings
from store.database import Database
from store.spool import can_write, spool_of, waiting


def record_printed(settings: Settings, database: Database) -> None:
    if (spool := spool_of(settings)) and waiting(spool) and can_write(spool):
        from store.recorded import record_waiting

        record_waiting(settings, database, spool)
