"""How a name occurs in a file: defined, used, quoted, or only spoken of in a comment."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from analysis.facts import Definition
from analysis.repository.files import File, is_binary
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.scan import offsets_of

_MAX_OCCURRENCES = 400
_MAX_DOUBTFUL_FILES = 6
_DECLARES = re.compile(
    rb"\b(?:def|class|func|fn|fun|function\*?|interface|type|typealias|enum|struct|union|trait|const|let|var|val|module"
    rb"|mod|object|record|protocol|actor|define|namespace|static|macro_rules!|attr_\w+)\s+"
    rb"(?:mut\s+|[A-Z_]+\s+|\([^()]*\)\s*|<[^()]*>\s*|[\w<>?]+(?:\.|::))*[:&]?$"
)
_MAY_DECLARE = re.compile(
    rb"(?!\s*(?:return|await|new|import|from|assert|raise|throw|if|else|yield)\b)"
    rb"(?:[\w\s<>\[\]?*&,@$\"'\x80-\xff-]|::|\b(?:self|this|exports)\.|\([^()]*\)\s)*+$|.*[{,(]\s*(?:[\w<>\[\]?*&]+\s+)*$"
)
_AFTER_DECLARED = re.compile(rb"[\"'?!]?\s*(?:[:(<{;,})\[]|=(?!=)|$|\s[\w*\[])")
_TEXT_COMMENT = re.compile(rb"^\s*(?:#|//|--\s|;|/?\*\s|<!--|rem\s)|\s(?:#|//)\s", re.IGNORECASE)


class Use(IntEnum):
    COMMENT = 0
    IN_STRING = 1
    """One word of a longer string."""
    TEXT = 2
    """In a file that is not parsed."""
    STRING = 3
    CODE = 4
    DEFINED = 5


class Sighting(NamedTuple):
    use: Use
    file: File
    line: int
    definition: Definition | None = None


def line_around(content: bytes, at: int) -> tuple[int, int]:
    """The bounds of the line that holds an offset, cut short in minified code."""
    start = content.rfind(b"\n", max(0, at - 400), at)
    end = content.find(b"\n", at, at + 400)
    return start + 1 if start >= 0 else max(0, at - 400), end if end >= 0 else min(len(content), at + 400)


def declaring_lines(name: str, content: bytes) -> Iterator[tuple[bool, bytes]]:
    """The lines that might define `name`, each with whether it surely does. This spares parsing most files."""
    word = name.encode()
    for at in islice(offsets_of(word, content), _MAX_OCCURRENCES):
        start, end = line_around(content, at)
        before = content[max(start, at - 200) : at]
        if _DECLARES.search(before):
            yield True, content[start:end]
        elif _AFTER_DECLARED.match(content, at + len(word), end) and _MAY_DECLARE.match(before):
            yield False, content[start:end]


def definitions_in(project: Project, file: File, name: str) -> list[Definition]:
    """Those that the rest of the program can see come first."""
    facts = project.files.facts(file)
    found = [definition for definition in facts.definitions if definition.name == name] if facts else []
    return sorted(found, key=lambda definition: (definition.local, definition.kind in ("extension", "constructor")))


def find_definitions(
    project: Project, name: str, files: Iterable[File], accept: Callable[[File, Definition], bool] = lambda *_: True
) -> Iterator[Sighting]:
    """Lazily, and the likeliest files first."""
    doubtful: list[File] = []

    def parsed(file: File) -> Iterator[Sighting]:
        for definition in definitions_in(project, file, name):
            if accept(file, definition):
                yield Sighting(Use.DEFINED, file, definition.line, definition)

    for file in files:
        if role_of(file.path) in (Role.SOURCE, Role.CONFIG):
            sureness = {is_sure for is_sure, _ in declaring_lines(name, project.files.content(file.blob))}
            if True in sureness:
                yield from parsed(file)
            elif sureness:
                doubtful.append(file)
    for file in doubtful[:_MAX_DOUBTFUL_FILES]:
        yield from parsed(file)


def sight(project: Project, file: File, name: str) -> Sighting | None:
    """The strongest occurrence of `name` in one file."""
    content = project.files.content(file.blob)
    word = name.encode()
    offsets = list(islice(offsets_of(word, content), _MAX_OCCURRENCES))
    if not offsets or is_binary(content):
        return None
    if definitions := definitions_in(project, file, name):
        return Sighting(Use.DEFINED, file, definitions[0].line, definitions[0])
    use, at = max((use_at(project, file, at, at + len(word)), -at) for at in offsets)
    return Sighting(use, file, content.count(b"\n", 0, -at) + 1)


def _seems_commented(content: bytes, at: int) -> bool:
    near = max(0, at - 2000)
    marks = ((b"/* ", b"*/"), (b"/*\n", b"*/"), (b"/**", b"*/"), (b"<!--", b"-->"))
    is_in_block = any(content.rfind(opens, near, at) > content.rfind(closes, near, at) for opens, closes in marks)
    return is_in_block or bool(_TEXT_COMMENT.search(content[line_around(content, at)[0] : at]))


def use_at(project: Project, file: File, start: int, end: int) -> Use:
    content = project.files.content(file.blob)
    facts = project.files.facts(file)
    if facts is None:
        return Use.COMMENT if _seems_commented(content, start) else Use.TEXT
    if bisect_right(facts.comments, start) % 2:
        return Use.COMMENT
    index = bisect_right(facts.strings, start)
    if index % 2 == 0:
        return Use.STRING if role_of(file.path) is Role.CONFIG else Use.CODE
    if end > facts.strings[index]:
        return Use.CODE
    string = content[facts.strings[index - 1] : facts.strings[index]]
    return Use.STRING if len(string.split(None, 1)) == 1 or len(string) <= end - start + 4 else Use.IN_STRING
