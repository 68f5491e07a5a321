"""Date the lines of a check's notes by their earlier versions. Only a note that has changed needs the store."""

from collections.abc import Iterator
from pathlib import Path

from stilltrue.notes import line_times
from stilltrue.pinned import JobInput, PinnedSnapshot
from stilltrue.settings import Settings
from store import spool
from store.glance import Glance


def date_lines(job: JobInput, last: JobInput | None, seen: Glance, settings: Settings, folder: Path | None) -> None:
    """Adds `lineTimes` to the job's snapshots. `folder` is the spool; without one, the store cannot be opened."""
    dated = {_version(each): each.get("lineTimes") for each in last.input["snapshots"]} if last else {}
    undated = {}
    for snapshot in job.input["snapshots"]:
        if times := dated.get(_version(snapshot)):
            snapshot["lineTimes"] = times
        elif _version(snapshot) not in dated and "writtenAt" in snapshot:
            undated[snapshot["documentId"]] = snapshot
    if not undated or folder is None:
        return
    versions = (*seen.versions, *_waiting_versions(folder))
    if changed := {name for name, digest in versions if name in undated and digest != undated[name]["digest"]}:
        from service.context import local_context
        from store.note_versions import versions_of

        with local_context(settings) as context, context.database.read() as connection:
            earlier = versions_of(connection, context.caller, changed)
        for name, snapshot in undated.items():
            if times := line_times(job.notes[snapshot["digest"]], snapshot["writtenAt"], earlier.get(name, ())):
                snapshot["lineTimes"] = times


def _version(snapshot: PinnedSnapshot) -> tuple[str, str, int | None]:
    return snapshot["documentId"], snapshot["digest"], snapshot.get("writtenAt")


def _waiting_versions(folder: Path) -> Iterator[tuple[str, str]]:
    for computed in filter(None, (spool.read(file, spool.Computed) for file in spool.waiting(folder))):
        yield from (_version(each)[:2] for each in computed.submission.job.input["snapshots"])
