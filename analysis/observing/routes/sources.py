"""What one version of a file says of routes, and which files can say anything."""

import re
from collections.abc import Iterator
from functools import lru_cache

from analysis.kept import once_a_task, stored
from analysis.observing.routes.by_code import may_hold_pieces, pieces_in
from analysis.observing.routes.constants import constants_in, spelt_out
from analysis.observing.routes.patterns import Piece, segments_of
from analysis.repository.files import File, Files
from analysis.repository.project import Project
from analysis.repository.roles import is_own_source
from analysis.repository.tree import PathIndex, stem_of
from analysis.repository.words import folded, offsets_of

_MAX_FILE_BYTES = 400 << 10
_MAX_USERS = 40
_STAND_IN = re.compile(r"(?i)(?:^|/)(?:mocks?|msw|examples?)/|\.stories\.|\.d\.ts$")
_VERB_CALL = (
    rb"(?m)(?:get|post|put|patch|delete|route|mapping|func|path)"
    rb"""(?:\(\s*(?:["'`](?:[/{:<"'`]|[a-z]+ /)|\)\]?\r?$)|\]?\r?$)"""
)
_TAKES_A_PATH = (
    rb"(?i)(?:get|post|put|patch|delete|route|mapping|func|handle|path|use|group|nest|mount|controller|prefix)"
    rb"""(?:\(\s*|\ ?[=:]\ ?\{?)(?:(?:value|path) ?= ?)?(?:[\w.]+ \+ |f?["`]\$?\{?)?(?:\w+(?:\.|::))*%s\b"""
)

Named = tuple[str, str]
"""A constant's name and its path."""


@lru_cache(maxsize=1 << 16)
def may_declare_routes(path: str) -> bool:
    return is_own_source(path) and not _STAND_IN.search(path)


@once_a_task
def _folded_paths(index: PathIndex) -> list[tuple[str, str]]:
    return [(folded(path), path) for path in index.files]


def paths_with(part: str, index: PathIndex) -> list[str]:
    """Those that may declare routes. `part` is folded."""
    return [path for plain, path in _folded_paths(index) if part in plain and may_declare_routes(path)]


@stored
def pieces_of(files: Files, blob: str, stem: str, imported: Named | None) -> list[Piece]:
    content = files.content(blob)
    if len(content) > _MAX_FILE_BYTES or not (imported or may_hold_pieces(content)):
        return []
    constants = dict([imported] if imported else ()) | _constants_of(files, blob)
    return pieces_in(spelt_out(files.text(blob), constants) if constants else files.text(blob), stem)


@stored
def _constants_of(files: Files, blob: str) -> dict[str, str]:
    content = files.content(blob)
    return constants_in(files.text(blob)) if len(content) <= _MAX_FILE_BYTES and may_hold_pieces(content) else {}


def pieces_through(project: Project, file: File, word: str) -> Iterator[tuple[File, list[Piece]]]:
    """The pieces of the other files that make a route or a prefix of one of its constants with this segment.

    For a constant that has left, the versions that last used it count too.
    """
    files = project.files
    named = [each for each in _constants_of(files, file.blob).items() if word in segments_of(each[1])]
    project.expect([name for name, _ in named])
    for name, path in named:
        users = project.files_with(name)
        if project.tree.blobs.get(file.path) != file.blob:
            users = [*users, *(File(each.path, each.old) for each in project.changes_dropping(name)[:_MAX_USERS])]
        for user in [each for each in users if each.path != file.path and may_declare_routes(each.path)][:_MAX_USERS]:
            if _takes(files, name, user.blob):
                stem = stem_of(user.path)
                without = pieces_of(files, user.blob, stem, None)
                if (pieces := pieces_of(files, user.blob, stem, (name, path))) != without:
                    yield user, pieces


@stored
def _takes(files: Files, name: str, blob: str) -> bool:
    word = name.encode()
    content, pattern = files.content(blob), re.compile(_TAKES_A_PATH % word)
    return any(pattern.search(content, max(at - 120, 0), at + len(word) + 1) for at in offsets_of(word, content))


@stored
def has_verbs(files: Files, blob: str) -> bool:
    return re.search(_VERB_CALL, files.content(blob).lower()) is not None


@stored
def quotes(files: Files, word: str, blob: str) -> bool:
    """Whether the word stands as a segment of a path would."""
    content = files.content(blob).lower()
    ends = ((at - 1, at + len(word)) for at in offsets_of(word.encode(), content) if at)
    return any(content[before] in b"/\"'`:^" and content[after : after + 1] in b"/\"'`,( \n" for before, after in ends)


@stored
def dropped_words(files: Files, old: str, new: str) -> list[str]:
    """The words in the quoted paths that an edit took away. `/` stands for any line that may declare a route."""
    dropped = b"\n".join(set(files.lines(old)).difference(files.lines(new))).lower()
    quoted = re.findall(
        rb"""["'`](?:[a-z]{3,7} )?([\w/:{}<>.^$-]{1,200})["'`]|^(?:resources|namespace) :(\w+)""", dropped, re.MULTILINE
    )
    words = {word.decode() for pair in quoted for word in re.findall(rb"[\w.-]+", b"".join(pair))}
    has_call = re.search(_VERB_CALL, dropped)
    return sorted(words) + ["/"] * bool(has_call)
