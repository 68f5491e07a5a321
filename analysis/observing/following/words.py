"""Follow a word that has no definition, such as a variable of the environment, by what took its place in its lines."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial

from rapidfuzz import fuzz

from analysis.kept import stored
from analysis.reading.tokens import parts_of
from analysis.repository.history import Departure, FileChange, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.words import folded, holds_word, offsets_of

MAX_HOPS = 20
_MAX_CHANGED_FILES = 300


def name_likeness(one: str, other: str) -> float:
    return fuzz.ratio(folded(one), folded(other)) / 100


def differ_slightly(one: str, other: str) -> bool:
    """Shared words aside, since `docker-up` and `docker-build` are alike only by those."""
    ones, others = (" ".join(sorted(parts_of(a) - parts_of(b))) for a, b in ((one, other), (other, one)))
    return not ones or not others or name_likeness(ones, others) >= 0.5


def changed_with(project: Project, change: FileChange) -> list[FileChange]:
    """The files that its commit left changed, those nearest to it first."""
    folders = set(change.path.split("/"))
    changes = project.history.changes_in(change.commit)
    changes = [other for other in changes if other.new and role_of(other.path) is not Role.INERT]
    changes.sort(key=lambda other: -len(folders & set(other.path.split("/"))))
    return changes[:_MAX_CHANGED_FILES]


def replacements_of(project: Project, name: str, changes: Iterable[FileChange], shape: bytes = rb"\w+") -> Counter[str]:
    """How often each new word took the place of `name` in a line that is otherwise the same."""
    return Counter(heir for each in changes for heir in _replacements_in(project, name, each.old, each.new, shape))


@stored
def _replacements_in(project: Project, name: str, old_blob: str, new_blob: str, shape: bytes) -> list[str]:
    if not project.files.holds_word(name, old_blob):
        return []
    word, old_content, heirs = name.encode(), project.files.content(old_blob), []
    old, new = project.files.lines(old_blob), set(project.files.lines(new_blob))
    added = new.difference(old)
    for line in [line for line in dict.fromkeys(old) if line not in new and holds_word(word, line[:400])][:20]:
        before, _, after = line.partition(word)
        fits = {
            found[0].decode(errors="replace")
            for other in added
            if other.startswith(before)
            and (found := re.match(shape, other[len(before) :]))
            and other[len(before) + found.end() :] == after.replace(word, found[0])
            and not _stood_alone(found[0], old_content, shape)
        }
        # Where several new lines fit, as in a list of names, only the spelling can tell which is the heir.
        best = max(sorted(fits), key=partial(name_likeness, name), default=None)
        if best and ((len(fits) == 1 and len(before + after) > 1) or name_likeness(name, best) >= 0.75):
            heirs.append(best)
    return heirs


def _stood_alone(word: bytes, content: bytes, shape: bytes) -> bool:
    """`e2e` is a new name although `test:e2e` was there."""
    return any(not at or not re.fullmatch(shape, content[at - 1 : at + len(word)]) for at in offsets_of(word, content))


def follow_word(
    project: Project, name: str, departure: Departure, shape: bytes = rb"\w+", least_likeness: float = 0.5
) -> str | None:
    """What stands in its place today. A single changed line proves a rename only if the names are alike enough."""
    change = departure.change
    for _ in range(MAX_HOPS):
        changes = changed_with(project, change)
        votes = replacements_of(project, name, changes, shape)
        heir = max(sorted(votes), key=votes.__getitem__, default="")
        if votes[heir] * 2 <= votes.total() or (votes[heir] < 2 and name_likeness(name, heir) < least_likeness):
            return None
        has_heir = partial(_has, project, heir)
        path = next(other.path for other in changes if has_heir(other.path, other.new))
        if has_heir(path, project.tree.blobs.get(path, "")):
            return heir
        step = last_departure((other for other in project.history.changes_of(path) if other < change), has_heir)
        if step is None or not step.change.new:
            return heir
        name, change = heir, step.change
    return None


def _has(project: Project, word: str, _: str, blob: str) -> bool:
    return project.files.holds_word(word, blob)
