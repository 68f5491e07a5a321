"""What an agent's session has been told, so that it is told each thing once. Only fingerprints are kept."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from reports.report import Report
from store.packing import digest_of

_KEPT_SECONDS = 14 * 86_400


class Session(msgspec.Struct):
    """`notes` has, for each note, the ids of its findings and whether each was stale. It is None until a check."""

    notes: dict[str, dict[str, bool]] | None = None
    told: set[str] = set()

    def learn(self, report: Report) -> dict[str, bool]:
        """Returns what was known before. A check may cover only some notes, so the others stay as they were."""
        known = {key: is_stale for findings in (self.notes or {}).values() for key, is_stale in findings.items()}
        read = (note for project in report.artifact["projects"] for note in project["notes"])
        keys = {note["note"]: digest_of(note.get("path", note["note"]))[:16] for note in read}
        notes: dict[str, dict[str, bool]] = {key: {} for key in keys.values()}
        stale = {id(finding) for finding in report.alarms}
        for finding in report.artifact.get("findings", []):
            notes[keys[finding["claim"]["note"]]][finding["id"]] = id(finding) in stale
        self.notes = (self.notes or {}) | notes
        return known

    def is_news(self, text: str) -> bool:
        key = digest_of(text)[:16]
        is_new = key not in self.told
        self.told.add(key)
        return is_new


@contextmanager
def open_session(home: Path, name: str | None, work_tree: Path) -> Iterator[Session]:
    """Locked, since a host runs the hooks of parallel edits at once. With no name or no home, nothing is kept."""
    path = home / "sessions" / digest_of([name, os.fsencode(work_tree).hex()])[:32]
    session, file = Session(), None
    with ExitStack() as stack:
        with suppress(OSError):
            if name:
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.parent.mkdir(mode=0o700, exist_ok=True)
                file = stack.enter_context(path.open("a+b", buffering=0))
                fcntl.flock(file, fcntl.LOCK_EX)
        if file:
            file.seek(0)
            with suppress(msgspec.DecodeError):
                session = msgspec.json.decode(file.read(), type=Session)
        before = msgspec.json.encode(session)
        yield session
        if file and (after := msgspec.json.encode(session)) != before:
            with suppress(OSError):
                file.truncate(0)
                file.write(after)


def forget_old_sessions(home: Path) -> None:
    with suppress(OSError):
        for file in (home / "sessions").iterdir():
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
