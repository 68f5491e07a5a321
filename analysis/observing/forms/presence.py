"""The verdicts that every check of a name ends in: it is there, it has left, or it cannot be told."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from analysis.facts import Definition
from analysis.kept import once_a_task
from analysis.languages.registry import language_of
from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.definitions import body_of, follow_definition, likeness
from analysis.observing.following.lost import Lost
from analysis.observing.following.periphery import is_at_the_edge
from analysis.observing.following.words import name_likeness
from analysis.repository.files import File
from analysis.repository.gaps import LIMIT_REASONS
from analysis.repository.history import Departure, last_departure
from analysis.repository.ignoring import is_ignored
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_borrowed, is_test, role_of
from analysis.repository.sightings import Sighting, Use, find_definitions, sight, strongest

QUOTED = (Use.TEXT, Use.STRING, Use.DEFINED)
_EXPORTS_ALL = re.compile(
    rb"^(?:pub use (?!crate|self|super)[\w:]+::\*|export \* from [\"'](?![.~]|@/)[^\"'\n]+)", re.MULTILINE
)
_MAX_FORMER_USES = 12
_ALIKE = 0.8


def is_visible(file: File, definition: Definition) -> bool:
    return not definition.local and definition.kind != "extension" and role_of(file.path) is Role.SOURCE


def is_own(file: File, definition: Definition) -> bool:
    """A definition of the program itself, rather than of its tests, its migrations or code that it borrows."""
    return is_visible(file, definition) and not is_at_the_edge(file.path)


def is_in_use(found: Sighting | None) -> bool:
    """Whether the program itself has the word, and not only in a comment or a longer string."""
    return found is not None and found.use >= Use.TEXT and not is_at_the_edge(found.file.path)


def sources_among(files: Iterable[File]) -> Iterator[File]:
    return (file for file in files if role_of(file.path) is Role.SOURCE)


def best_sighting(project: Project, name: str, files: Iterable[File] | None = None) -> Sighting | None:
    """The strongest occurrence today outside comments, the program's own before its tests'."""
    return _best_anywhere(project, name) if files is None else _best_among(project, name, list(files))


@once_a_task
def _best_anywhere(project: Project, name: str) -> Sighting | None:
    return _best_among(project, name, project.files_with(name))


def _best_among(project: Project, name: str, files: list[File]) -> Sighting | None:
    best: Sighting | None = None
    for at_the_edge in (False, True):
        group = [file for file in files if is_at_the_edge(file.path) == at_the_edge]
        if defined := next(find_definitions(project, name, sources_among(group), is_visible), None):
            return defined
        best = strongest(project, name, group, best.use if best else Use.COMMENT) or best
        if best and best.use >= Use.TEXT:
            break
    return best


def holds(found: Sighting, project: Project) -> Observation:
    """A match in a file that its parser could not read vouches for nothing."""
    if reason := _why_unparsed(project, found.file):
        return skipped(project, found.file.path, reason)
    return Observation(
        "holds", f"It is {'defined' if found.definition else 'used'} in {found.file.path}.", found=[found]
    )


def skipped(project: Project, path: str, reason: str) -> Observation:
    project.skip(path, reason)
    return unchecked(reason, f"It may be in {path}, which was not parsed.")


def what_became_of(lost: Lost, project: Project) -> Observation:
    name = lost.definition.name
    heir, last = follow_definition(project, lost)
    if heir is None:
        gone = Observation("gone", f"It was removed from {lost.file.path}.", departure=lost.departure, lost=last)
        unseen = _left_with_borrowed_owner(lost, project) or _left_our_sight(lost, project)
        return unseen or blocked_by_unread(project, name, lost.file.path) or gone
    now, path = heir.definition.name, heir.file.path
    if now != name:
        return Observation("renamed", f"It was renamed to {now}, in {path}.", now, lost.departure, [heir], lost=lost)
    owner = f"{heir.definition.container[-1]} in " if heir.definition.container else ""
    return Observation("moved", f"It moved to {owner}{path}.", path, lost.departure, [heir], lost=lost)


def is_only_renamed(lost: Lost, seen: Observation, project: Project) -> bool:
    """With other parameters, or a much altered name and body, what the note says may not go for the new."""
    file, heir, old = seen.found[0].file, seen.found[0].definition, lost.definition
    if heir is None or [each.name for each in old.parameters or ()] != [each.name for each in heir.parameters or ()]:
        return False
    return (
        name_likeness(old.name, heir.name) >= _ALIKE
        or likeness(body_of(project, lost.file, old), body_of(project, file, heir)) >= _ALIKE
    )


def _left_our_sight(lost: Lost, project: Project) -> Observation | None:
    """Its file may be generated now, or pass on all the names of a library."""
    today = project.file(lost.file.path)
    if today is None:
        is_still_used = project.files_with(lost.definition.name) and is_ignored(project, lost.file.path)
        return unchecked("ignored_by_git", f"Git ignores {lost.file.path} now.") if is_still_used else None
    before, now = (set(_EXPORTS_ALL.findall(project.files.content(file.blob))) for file in (lost.file, today))
    return unchecked("not_in_repository", f"{today.path} passes on a library's names now.") if now - before else None


def _left_with_borrowed_owner(lost: Lost, project: Project) -> Observation | None:
    """A class that the program no longer defines, and still imports, has gone into a library with its members."""
    owner = (
        lost.definition.container[-1]
        if lost.definition.kind in ("method", "field") and lost.definition.container
        else ""
    )
    if not owner or lost.file.path in project.tree:
        return None
    found = best_sighting(project, owner)
    facts = (
        project.files.facts(found.file) if found and found.use is Use.CODE and not is_test(found.file.path) else None
    )
    if facts and any(each.name == owner and not each.module.startswith(".") for each in facts.imports):
        return unchecked("not_in_repository", f"{owner} comes from a library now.")
    return None


def last_use(project: Project, name: str, uses: Container[Use]) -> Departure | None:
    """When the program stopped using a name that it never defined: a variable of the environment, a key, a tool."""

    def was_used(path: str, blob: str) -> bool:
        found = sight(project, File(path, blob), name)
        return found is not None and (
            found.use in uses or (found.use is Use.TEXT and role_of(path) is Role.UNSUPPORTED)
        )

    changes = (
        change
        for change in project.changes_dropping(name)
        if not is_at_the_edge(change.path)
        and (project.tree.blobs.get(change.path) == change.new or not project.files.holds_word(name, change.new))
    )
    return last_departure(islice(changes, _MAX_FORMER_USES), was_used)


def no_longer_used(project: Project, name: str, departure: Departure) -> Observation:
    path = departure.change.path
    # Without a parser, a definition cannot be told from a use.
    is_use = role_of(path) is not Role.UNSUPPORTED
    message = f"{'Its last use' if is_use else 'It'} was removed from {path}."
    gone = Observation("gone", message, departure=departure, is_circumstantial=is_use)
    return blocked_by_unread(project, name, path) or gone


def blocked_by_unread(project: Project, name: str, former_path: str) -> Observation | None:
    """What was skipped may be where the name went, so it cannot be called gone."""
    for file in project.files_with(name):
        found = sight(project, file, name) if role_of(file.path) is Role.SOURCE else None
        if found and found.use > Use.COMMENT and (reason := _why_unparsed(project, file)):
            return skipped(project, file.path, reason)
    language = language_of(former_path)
    for path, reason in project.unread.items():
        if (language_of(path) == language and not is_borrowed(path)) or reason in LIMIT_REASONS:
            return skipped(project, path, reason)
    return None


def _why_unparsed(project: Project, file: File) -> str | None:
    return project.files.why_unparsed(file) if role_of(file.path) is Role.SOURCE else None
