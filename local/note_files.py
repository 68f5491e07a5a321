"""Read the notes that a person names. Naming a file, or the folder that holds it, is what authorises the read."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from analysis.notes.hooks import only_scripts
from reports.report import UnreadNote
from stilltrue.conventions import LOCAL_SETTINGS
from stilltrue.errors import StilltrueError
from stilltrue.globs import lies_at
from stilltrue.notes import MAX_NOTE_BYTES

MAX_NOTES = 10_000
_MAX_NAME_LENGTH = 4096
_NOTE_SUFFIXES = (".md", ".mdc", ".markdown")
_NEVER_NOTES = frozenset({".git", "node_modules", ".venv"})


class NotePassage(NamedTuple):
    """Lines that declare their own project. With no `folders`, it is one that is not being checked."""

    line: int
    end_line: int
    folders: tuple[Path, ...]


@dataclass(frozen=True)
class NoteFile:
    """`folders` are those of the projects that it is about; with none, it is unbound. Only native memory has ids."""

    name: str
    path: Path
    content: bytes = field(repr=False)
    written_at: int
    siblings: tuple[str, ...]
    folders: tuple[Path, ...] = ()
    repository_path: str | None = None
    passages: tuple[NotePassage, ...] = ()
    document_id: str | None = None
    source_id: str | None = None
    host: str | None = None
    scope: str | None = None
    warnings: tuple[str, ...] = ()

    def placement(self, project_ids: Mapping[Path, Collection[str]]) -> dict[str, Any]:
        """All that a check says of its snapshot, besides naming it."""
        place = {"repositoryPath": self.repository_path, "discovered": bool(self.host)}
        return {key: value for key, value in place.items() if value} | {
            "siblings": list(self.siblings),
            **self.binding(project_ids),
        }

    def binding(self, project_ids: Mapping[Path, Collection[str]]) -> dict[str, Any]:
        """What a pinned snapshot says of the projects that it is about, given those that are at each folder."""

        def projects_at(folders: Sequence[Path]) -> list[str]:
            return sorted({each for folder in folders for each in project_ids.get(folder, ())})

        passages = [{"line": line, "endLine": end, "projectIds": projects_at(at)} for line, end, at in self.passages]
        return {key: ids for key, ids in (("projectIds", projects_at(self.folders)), ("passages", passages)) if ids}


@dataclass
class NoteFiles:
    """`unread` were refused. `notices` say what else was left out, and what a host will not load."""

    read: list[NoteFile] = field(default_factory=list)
    unread: list[UnreadNote] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_notes(arguments: Sequence[str], work_trees: Sequence[Path]) -> NoteFiles:
    """One note that cannot be read does not stop the others."""
    found = NoteFiles()
    named: dict[Path, tuple[str, Path | None]] = {}
    for argument in arguments:
        for typed, boundary in _expand(argument):
            named.setdefault(Path(typed).parent.resolve() / Path(typed).name, (typed, boundary))
            if len(named) > MAX_NOTES:
                raise StilltrueError("too_many_notes", f"One check takes at most {MAX_NOTES:,} notes.", status=413)
    names_in = cache(_names_in)
    for path, (typed, boundary) in named.items():
        name = _as_text(typed)
        try:
            content, written_at = _read(path, boundary)
        except StilltrueError as error:
            found.unread.append(UnreadNote(name, error.code, error.message))
            continue
        if lies_at(path.as_posix(), LOCAL_SETTINGS):
            content = only_scripts(content.decode("utf-8-sig")).encode()
        # The names of unrelated files would be stored and uploaded for nothing.
        text = unquote(content.decode())
        siblings = tuple(each for each in names_in(path.parent) if _is_note(each) or each in text)
        found.read.append(NoteFile(name, path, content, written_at, siblings, *_place(path, work_trees)))
    return found


def draft_note(name: str, text: str, work_trees: Sequence[Path], folders: Sequence[Path]) -> NoteFile:
    """A text that is in no file yet. Its name may be a path in a work tree; otherwise it is about all `folders`."""
    content = text.encode(errors="replace")
    if len(content) > MAX_NOTE_BYTES:
        raise StilltrueError("note_too_large", f"The draft is over {MAX_NOTE_BYTES >> 20} MiB. Check it in parts.")
    if not name.isprintable() or not 0 < len(name) <= _MAX_NAME_LENGTH:
        raise StilltrueError("invalid_request", f"{name[:80]!r} cannot be the name of a draft.")
    path = Path(name).parent.resolve() / Path(name).name
    holder, place = _place(path, work_trees)
    siblings = tuple(filter(_is_note, _names_in(path.parent)))
    return NoteFile(name, path, content, int(time.time()), siblings, holder or tuple(folders), place)


def _place(path: Path, work_trees: Sequence[Path]) -> tuple[tuple[Path, ...], str | None]:
    """The innermost work tree that holds the file, if one does, and its path in there."""
    holder = max(filter(path.is_relative_to, work_trees), key=lambda tree: len(tree.parts), default=None)
    return ((holder,), _as_text(path.relative_to(holder).as_posix())) if holder else ((), None)


def _expand(argument: str) -> Iterator[tuple[str, Path | None]]:
    """Each note's name, with the folder that its read must stay inside if it was not named itself."""
    if not argument or not Path(argument).exists():
        raise StilltrueError("note_not_found", f"The note {argument!r} does not exist.", status=404)
    if not Path(argument).is_dir():
        yield argument, None
        return
    boundary, count = Path(argument).resolve(), 0
    for folder, subfolders, names in os.walk(argument, onerror=_refuse_folder):
        subfolders[:] = sorted(set(subfolders) - _NEVER_NOTES)
        for name in sorted(filter(_is_note, names)):
            count += 1
            yield f"{folder.removesuffix(os.sep)}{os.sep}{name}", boundary
    if not count:
        raise StilltrueError("note_not_found", f"The folder {argument!r} holds no Markdown file.", status=404)


def _refuse_folder(error: OSError) -> None:
    raise StilltrueError("note_unreadable", f"The folder {error.filename} cannot be listed: {error.strerror}.")


def _is_note(name: str) -> bool:
    """`._name.md` is the resource fork that macOS leaves on other file systems."""
    return name.lower().endswith(_NOTE_SUFFIXES) and not name.startswith("._")


def _read(path: Path, boundary: Path | None) -> tuple[bytes, int]:
    if boundary and not Path(os.path.realpath(path)).is_relative_to(boundary):
        raise StilltrueError("note_unreadable", "It links out of the folder. Name it with --note to have it read.")
    if boundary and not path.is_file():
        raise StilltrueError("note_unreadable", "It is not a regular file.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_NOTE_BYTES + 1)
            written_at = int(os.fstat(file.fileno()).st_mtime)
    except OSError as error:
        raise StilltrueError("note_unreadable", f"It cannot be read: {error.strerror}.") from error
    if len(content) > MAX_NOTE_BYTES:
        raise StilltrueError("note_too_large", f"It is over {MAX_NOTE_BYTES >> 20} MiB. Split it into smaller notes.")
    try:
        content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise StilltrueError("note_not_utf8", f"It is not UTF-8 (line {line}). Save it as UTF-8.") from error
    if b"\0" in content:
        raise StilltrueError("note_not_utf8", "It holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return content, written_at


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(_as_text(entry.name) for entry in folder.iterdir())
    except OSError:
        return []


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
