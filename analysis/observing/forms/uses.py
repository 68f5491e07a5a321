"""A name that the code only used, and never defined: a variable of the environment, a key, a table."""

import re
from itertools import islice

from msgspec.structs import replace

from analysis.kept import stored
from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.words import differ_slightly, follow_word
from analysis.observing.forms.presence import (
    QUOTED,
    best_sighting,
    last_use,
    no_longer_used,
    sources_among,
)
from analysis.observing.resolving.references import Reference
from analysis.reading.blocks import Mention, Style
from analysis.reading.tokens import parts_of
from analysis.repository.files import File, Files
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Use
from analysis.repository.tree import name_of

_AFTER_A_BRAND = re.compile(r"[a-z] [A-Z][a-z]+ $")
_BINDS = rb"\b(?:const|let|var|val|def|function|final)\b[^=\n(]{0,80}\bNAME\b|^[ \t]*(?:\w+, )*NAME(?:, \w+)* :?= "
_OF_THE_SYSTEM = frozenset(
    [
        "XDG",
        "LC",
        "LD",
        "DYLD",
        "HTTP",
        "HTTPS",
        "NO",
        "GIT",
        "GITHUB",
        "DOCKER",
        "AWS",
        "OTEL",
        "CLAUDE",
        "RUST",
        "CARGO",
        "PYTHON",
        "DJANGO",
        "FLASK",
        "NODE",
        "NPM",
        "JAVA",
        "GRADLE",
        "SPRING",
        "DOTNET",
        "ASPNETCORE",
        "RAILS",
    ]
)


def once_used(reference: Reference, project: Project) -> Observation | None:
    name = reference.name
    if not reference.is_distinctive or reference.is_in_sample:
        return None
    uses: tuple[Use, ...] = (*QUOTED, Use.CODE)
    if not name.isupper():
        # A type or a label that was used and never defined is a library's, and stays what the note says it is.
        is_librarys = name[0].isupper() or reference.mention.block.text.startswith(":", reference.mention.end)
        uses = (Use.STRING, Use.DEFINED) if is_librarys else (Use.STRING, Use.DEFINED, Use.CODE)
    if name.islower() and reference.style is Style.CODE and reference.arguments is None:
        uses += (Use.IN_STRING,)  # a table or a column, in a query
    if is_of_a_shell(reference.mention):
        uses = (Use.TEXT, Use.STRING, Use.CODE)
    departure = last_use(project, name, uses)
    if departure is None:
        return None
    if name.isupper() and (is_read_unnamed(name, project) or _was_only_set(name, departure.change.path, project)):
        return unchecked("not_in_repository", "A library or the system may read it without the code naming it.")
    is_product = reference.style < Style.SNIPPET and not name.isupper() and "_" not in name
    if (
        is_product
        and (name[0].isupper() or _AFTER_A_BRAND.search(reference.mention.before[-30:]))
        and role_of(departure.change.path) is not Role.UNSUPPORTED
    ):
        return None
    path = departure.change.path
    if is_product and (role_of(path) is not Role.SOURCE or ".config." in path or _is_part_of_a_name(name, project)):
        return None
    if (now := follow_word(project, name, departure)) and (found := best_sighting(project, now)):
        # One service's variable may take the place of another's, of which the note's other words are not true.
        is_same_thing = differ_slightly(name, now) or (name.isupper() and bool(parts_of(name) & parts_of(now)))
        replacement = reference.with_name(name, now) if is_same_thing else None
        seen = Observation("renamed", f"It was renamed to {now}.", now, departure, [found], replacement=replacement)
        # A workflow may turn to another task of some tool, which still has the first.
        seen.is_circumstantial = path.startswith(".github/workflows/") and not name.isupper()
        return seen
    was_local = _was_local(name, File(path, departure.change.old), project)
    return replace(no_longer_used(project, name, departure), was_local=was_local)


def _was_local(name: str, file: File, project: Project) -> bool:
    facts = project.files.facts(file) if role_of(file.path) is Role.SOURCE else None
    if facts is None or any(name in (each.name, each.alias) for each in facts.imports):
        return False
    parameters = (parameter.name for each in facts.definitions for parameter in each.parameters or ())
    binds = _BINDS.replace(b"NAME", re.escape(name.encode()))
    return name in parameters or bool(re.search(binds, project.files.content(file.blob), re.MULTILINE))


def is_of_a_shell(mention: Mention) -> bool:
    return mention.text.isupper() and (
        mention.block.is_shell or mention.block.text.endswith(("$", "${"), 0, mention.start)
    )


def _is_part_of_a_name(word: str, project: Project) -> bool:
    """Prose shortens `PayPalClient` to PayPal."""
    return any(_has_part(project.files, word, blob) for blob in project.searchable)


@stored
def _has_part(files: Files, word: str, blob: str) -> bool:
    return word.encode() in files.content(blob)


def _was_only_set(variable: str, path: str, project: Project) -> bool:
    """It left one file of the environment, and another still offers it, if only in a comment."""
    return name_of(path).startswith(".env") and any(
        name_of(file.path).startswith(".env") for file in project.files_with(variable)
    )


def is_read_unnamed(variable: str, project: Project) -> bool:
    """Libraries for settings take every variable that has the program's prefix."""
    prefix = variable.partition("_")[0]
    files = islice(sources_among(project.files_with(f"{prefix}_")), 10)
    return prefix in _OF_THE_SYSTEM or any(project.files.holds_word(f'"{prefix}_"', file.blob) for file in files)
