"""How a name occurs in a file: defined, used, quoted, or only spoken of in a comment."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from analysis.facts import Definition
from analysis.kept import stored
from analysis.repository.declaring import MAX_OCCURRENCES, Odds, line_around
from analysis.repository.files import File, is_binary
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.skimming import best_use, is_a_tag, may_define, may_show_in
from analysis.repository.uses import Defined, Sighting, Use
from analysis.repository.words import offsets_of

__all__ = [
    "Defined",
    "Sighting",
    "Use",
    "could_define",
    "could_undefine",
    "definitions_in",
    "find_definitions",
    "likely_definers",
    "sight",
    "strongest",
    "use_at",
]

_MAX_DOUBTFUL_FILES = 4
_MAX_FILES = 1500
_MAX_SIGHTED_FILES = 26
_MAX_PARSED_CONFIG_BYTES = 16 << 10
_TEXT_COMMENT = re.compile(rb"^\s*(?:#|//|--\s|;|/?\*\s|<!--|rem\s|[%!']\s|%%|\(\*\s)|\s(?:#|//)\s", re.IGNORECASE)


@stored
def definitions_in(project: Project, file: File, name: str) -> list[Definition]:
    """Those that the rest of the program can see come first."""
    return _parsed_definitions(project, file, name) if could_define(project, file, name) else []


def _parsed_definitions(project: Project, file: File, name: str) -> list[Definition]:
    facts = project.files.facts(file)
    found = facts.named(name) if facts else []
    return sorted(found, key=lambda definition: (definition.local, definition.kind in ("extension", "constructor")))


@stored
def could_define(project: Project, file: File, name: str) -> bool:
    """Whether a parse is worth its price."""
    return may_define(name, project.files.content(file.blob), project.files.language(file))


@stored
def could_undefine(project: Project, name: str, path: str, old: str, new: str) -> bool:
    """Whether a line that the edit dropped is worth a parse of the old version. No local definition is."""
    files, dropped = project.files, project.edit_texts.of(old, new).dropped
    return may_show_in(name, files.content(old), files.language(File(path, old)), dropped)


def likely_definers(project: Project, name: str, files: Iterable[File]) -> Iterator[File]:
    """Lazily: those that surely define it, then the few likeliest of the rest."""
    doubtful: list[tuple[Odds, File]] = []
    for file in islice((file for file in files if role_of(file.path) in (Role.SOURCE, Role.CONFIG)), _MAX_FILES):
        odds = project.files.odds_of_defining(name, file.blob, file.path)
        if odds is Odds.SURE:
            yield file
        elif odds is not None:
            doubtful.append((odds, file))
    doubtful.sort(key=lambda entry: (role_of(entry[1].path) is Role.CONFIG, -entry[0]))
    yield from (file for _, file in doubtful[:_MAX_DOUBTFUL_FILES])


def find_definitions(
    project: Project, name: str, files: Iterable[File], accept: Callable[[File, Definition], bool] = lambda *_: True
) -> Iterator[Defined]:
    for file in likely_definers(project, name, files):
        for definition in definitions_in(project, file, name):
            if accept(file, definition):
                yield Defined.at(file, definition)


def strongest(project: Project, name: str, files: Sequence[File], above: Use = Use.COMMENT) -> Sighting | None:
    """The first of the strongest occurrences in the first few files. Those that could not have it are not parsed."""

    def first(least: Use, among: Iterable[File]) -> Sighting | None:
        found = (sight(project, file, name) for file in among if _best_use_in(project, file, name) >= least)
        return next((each for each in found if each and each.use >= least), None)

    for least in (Use.CODE, Use.STRING, Use.TEXT, Use.IN_STRING):
        if least > above and (found := first(least, files[:_MAX_SIGHTED_FILES])):
            return found
    return first(Use.IN_STRING, files[_MAX_SIGHTED_FILES:]) if above is Use.COMMENT else None


@stored
def _best_use_in(project: Project, file: File, name: str) -> Use:
    return best_use(name, project.files.content(file.blob)) if role_of(file.path) is Role.SOURCE else Use.CODE


@stored
def sight(project: Project, file: File, name: str) -> Sighting | None:
    """The strongest occurrence of `name` in one file."""
    content = project.files.content(file.blob)
    word = name.encode()
    offsets = list(islice(offsets_of(word, content), MAX_OCCURRENCES))
    if not offsets or is_binary(content):
        return None
    if best_use(name, content) is Use.COMMENT:
        use, at = Use.COMMENT, -offsets[0]
    elif _is_worth_parsing(file, content) and (definitions := _parsed_definitions(project, file, name)):
        return Sighting(Use.DEFINED, file, definitions[0].line, definitions[0])
    else:
        use, at = max((_use_at(project, file, at, at + len(word)), -at) for at in offsets[:50])
    return Sighting(use, file, content.count(b"\n", 0, -at) + 1)


def _is_worth_parsing(file: File, content: bytes) -> bool:
    """A long JSON or YAML file is data, in which a text match says as much as a key would."""
    return role_of(file.path) is not Role.CONFIG or len(content) <= _MAX_PARSED_CONFIG_BYTES


def _seems_commented(content: bytes, at: int) -> bool:
    near = max(0, at - 2000)
    marks = ((b"/* ", b"*/"), (b"/*\n", b"*/"), (b"/**", b"*/"), (b"<!--", b"-->"))
    is_in_block = any(content.rfind(opens, near, at) > content.rfind(closes, near, at) for opens, closes in marks)
    return is_in_block or bool(_TEXT_COMMENT.search(content[line_around(content, at)[0] : at]))


@stored
def use_at(project: Project, file: File, start: int, end: int) -> Use:
    return _use_at(project, file, start, end)


def _use_at(project: Project, file: File, start: int, end: int) -> Use:
    content = project.files.content(file.blob)
    facts = project.files.facts(file) if _is_worth_parsing(file, content) else None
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
    is_alone = len(string.split(None, 1)) == 1 or len(string) <= end - start + 4
    return Use.STRING if is_alone or is_a_tag(content, start) else Use.IN_STRING
