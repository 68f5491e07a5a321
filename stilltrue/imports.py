"""`@path` imports, by which one note has its host load another."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from stilltrue.conventions import CONVENTIONS
from stilltrue.globs import lies_at
from stilltrue.notes import is_usual_note

PROSE_EXTENSIONS = (".md", ".mdc", ".mdx", ".markdown", ".txt")

_IMPORT = re.compile(r"(?:(?<![^\s\[])|(?<=\*\*))@((?:[\w.-]|~?/)(?:[^\s\\#*\]\x01]|\\ ){0,400})")
_NOT_READ = re.compile(
    r"^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+$.*?(?:^[ \t]*+\1|\Z)|<!--.*?(?:-->|\Z)|``[^\n]{1,500}?``|`[^`\n]*+`",
    re.MULTILINE | re.DOTALL,
)
_PUNCTUATION = ".,;:!?)'\"。，、）"
_HOPS = {each.standing: each.import_hops for each in CONVENTIONS if each.import_hops}


class NoteFolder(Protocol):
    """A project's files, in git or on disk, by their paths from its root."""

    def real(self, path: str) -> str | None:
        """The regular file that it is or links to, if that lies in the project."""

    def read(self, real_path: str) -> bytes: ...

    def under(self, folder: str) -> Iterable[str]:
        """The files at any depth in a folder, by their paths through it."""


class Import(NamedTuple):
    """`start` and `end` are those of the path. A host takes `punctuation` right after it for a part of it."""

    path: str
    start: int
    end: int
    punctuation: str

    def target(self, importer: str) -> str:
        """From the importing file's own folder, and from nowhere else."""
        folder = "" if self.path.startswith("~/") else posixpath.dirname(importer)
        return posixpath.normpath(posixpath.join(folder, self.path))


class Imported(NamedTuple):
    """`real` is None where the project has no such file."""

    importer: str
    written: Import
    real: str | None
    hops: int


def imports_in(prose: str) -> Iterator[Import]:
    """`prose` holds no code."""
    for found in _IMPORT.finditer(prose):
        if path := found[1].rstrip(_PUNCTUATION):
            yield Import(path.replace("\\ ", " "), found.start(1), found.start(1) + len(path), found[1][len(path) :])


def imports_of(note: bytes) -> Iterator[Import]:
    if b"@" in note:
        yield from imports_in(_NOT_READ.sub("\x01", note.decode("utf-8-sig", errors="replace").replace("\r", "\n")))


def import_hops(path: str) -> int:
    """How far the most thorough of the hosts that load a note follows its imports."""
    named = re.sub(r"(?i)(?<![^/])(claude|agents|gemini)\.md$", lambda found: f"{found[1].upper()}.md", path)
    return max((hops for places, hops in _HOPS.items() if lies_at(named, places)), default=0)


def may_import(path: str) -> bool:
    """In a skill or an editor's rule, `@path` points from the root. A note that no host finds may be imported."""
    return bool(import_hops(path)) or not is_usual_note(path)


def follow_imports(folder: NoteFolder, notes: Iterable[str], hops: int, *, as_host: bool = False) -> Iterator[Imported]:
    """Every import within `hops` of the notes, nearest first. `as_host` passes through none that is misspelt."""
    level = list(notes)
    seen = set(level)
    for hop in range(1, hops + 1):
        importers, level = level, []
        for importer in importers:
            for written in imports_of(folder.read(importer)):
                real = folder.real(written.target(importer))
                yield Imported(importer, written, real, hop)
                is_followed = not (as_host and written.punctuation)
                if real and is_followed and real not in seen and real.endswith(PROSE_EXTENSIONS):
                    seen.add(real)
                    level.append(real)


def leaves_project(target: str) -> bool:
    return target.startswith(("/", "~/", "../"))
