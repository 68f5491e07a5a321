"""Follow a lost definition through moves and renames."""

import re
from collections import Counter
from functools import partial

from rapidfuzz import fuzz

from analysis.facts import Definition
from analysis.kept import stored
from analysis.observing.following.files import heirs_of
from analysis.observing.following.lost import Lost, find_lost
from analysis.observing.following.periphery import is_at_the_edge
from analysis.observing.following.words import MAX_HOPS, changed_with, name_likeness, replacements_of
from analysis.repository.declaring import Odds
from analysis.repository.files import File
from analysis.repository.history import FileChange
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_borrowed, role_of
from analysis.repository.sightings import Defined, could_define, definitions_in, find_definitions
from analysis.repository.tree import extension_of, name_of

_MAX_BODY_BYTES = 20_000
_TELLING_WORDS = 7
_CLEAR_LEAD = 0.2
_WORD = re.compile(rb"\w+")


def follow_definition(project: Project, lost: Lost) -> tuple[Defined | None, Lost]:
    """The definition that it has become today, if any, and the last one that was lost on the way."""
    for _ in range(MAX_HOPS):
        heir = _Succession(project, lost).heir()
        if heir is None:
            break
        name, path = heir.definition.name, heir.file.path
        if (today := project.file(path)) and (definitions := definitions_in(project, today, name)):
            same = (found for found in definitions if found.container == heir.definition.container)
            return Defined.at(today, next(same, definitions[0])), lost
        later = [change for change in project.history.changes_of(path) if change < lost.departure.change]
        next_lost = find_lost(project, name, later, partial(_is_like, heir.definition))
        if next_lost is None:
            break
        lost = next_lost
    return _revived(project, lost) or _Succession(project, lost).earlier_copy(), lost


def _revived(project: Project, lost: Lost) -> Defined | None:
    """A later commit may have defined it again in the same place."""
    today, old = project.file(lost.file.path), lost.definition
    found = (Defined.at(today, each) for each in definitions_in(project, today, old.name)) if today else ()
    return next((each for each in found if each.definition.container == old.container), None)


@stored
def body_of(project: Project, file: File, definition: Definition) -> list[bytes]:
    """Its words, with its own name left out. Any two definitions share their punctuation."""
    text = project.files.content(file.blob)[definition.start_byte : definition.end_byte][:_MAX_BODY_BYTES]
    name = definition.name.encode()
    return [word for word in _WORD.findall(text) if word != name]


def likeness(one: list[bytes], other: list[bytes]) -> float:
    return fuzz.ratio(one, other) / 100


def _sort_of(definition: Definition) -> str:
    if definition.kind in ("function", "method", "macro") or definition.parameters is not None:
        return "callable"
    return "value" if definition.kind in ("constant", "variable", "field", "key", "variant") else "type"


def _is_like(model: Definition, _: File, definition: Definition) -> bool:
    return definition.local == model.local and _sort_of(model) == _sort_of(definition)


class _Succession:
    """What one lost definition became in the commit that took it away."""

    def __init__(self, project: Project, lost: Lost) -> None:
        self._project = project
        self._old = lost.definition
        self._change = lost.departure.change
        self._body = body_of(project, lost.file, lost.definition)

    def heir(self) -> Defined | None:
        changes = changed_with(self._project, self._change)
        return self._moved(changes) or self._renamed(changes)

    def earlier_copy(self) -> Defined | None:
        """Covers a definition that was copied in one commit and deleted in another."""
        name = self._old.name
        for found in find_definitions(
            self._project, name, self._project.files_with(name), partial(_is_like, self._old)
        ):
            is_elsewhere = found.file.path != self._change.path and self._may_go_to(found.file.path)
            if is_elsewhere and found.definition.container == self._old.container and self._similarity(found) >= 0.5:
                return found
        return None

    def _may_go_to(self, path: str) -> bool:
        is_same_file = not self._change.new and name_of(path) == name_of(self._change.path)
        return is_same_file or is_at_the_edge(self._change.path) or is_borrowed(path) or not is_at_the_edge(path)

    def _similarity(self, found: Defined) -> float:
        return likeness(self._body, body_of(self._project, found.file, found.definition))

    def _moved(self, changes: list[FileChange]) -> Defined | None:
        moved = [found for found in self._newly_named(self._old.name, changes) if self._may_go_to(found.file.path)]
        best = max(moved, key=self._similarity, default=None)
        if best is None:
            return None
        has_same_role = (
            _sort_of(best.definition) == _sort_of(self._old) and best.definition.container == self._old.container
        )
        return best if has_same_role or self._similarity(best) >= 0.5 else None

    def _renamed(self, changes: list[FileChange]) -> Defined | None:
        votes = replacements_of(self._project, self._old.name, changes)
        successors = self._successor_files(changes)
        candidates = [found for name, _ in votes.most_common(3) for found in self._newly_named(name, changes)]
        candidates += [found for change in changes if change.path in successors for found in self._newcomers(change)]
        scores = {found: score for found in candidates if (score := self._rename_score(found, votes))}
        best = max(scores, key=scores.__getitem__, default=None)
        rivals = {
            found.definition.name for found, score in scores.items() if best and score > scores[best] - _CLEAR_LEAD
        }
        return best if len(rivals) == 1 else None

    def _successor_files(self, changes: list[FileChange]) -> list[str]:
        own, extension = self._change, extension_of(self._change.path)
        added = [other.path for other in changes if not other.old and extension_of(other.path) == extension][:3]
        return [own.path, *added] if own.new else heirs_of(self._project, own)[:5] or added

    def _rename_score(self, found: Defined, votes: Counter[str]) -> float:
        """Zero unless enough agrees: the body, the places that used the name, the name itself."""
        old, new = self._old, found.definition
        spelling = name_likeness(old.name, new.name)
        # One vote may be the definition's own first line, which any newcomer in its place would match.
        has_callers = votes[new.name] >= 2
        if new.name == old.name or not (_sort_of(old) == _sort_of(new) or has_callers or spelling == 1):
            return 0
        similarity = self._similarity(found)
        is_telling = len(self._body) >= _TELLING_WORDS and new.container[-1:] == old.container[-1:]
        enough = (
            (has_callers and (similarity >= 0.5 or spelling >= 0.6))
            or (is_telling and similarity >= 0.85)
            or (is_telling and similarity >= 0.5 and spelling >= 0.6)
            or (votes[new.name] and similarity == 1 and (spelling >= 0.5 or old.parameters is not None))
            or (spelling >= 0.85 and similarity >= 0.3)
        )
        return similarity + spelling / 2 + has_callers / 2 if enough else 0

    def _newly_named(self, name: str, changes: list[FileChange]) -> list[Defined]:
        least = Odds.SLIGHT if self._old.kind in ("method", "variant", "field") else Odds.FAIR
        sources = (change for change in changes if role_of(change.path) is Role.SOURCE)
        odds = ((change, self._project.files.odds_of_defining(name, change.new)) for change in sources)
        likely = (change for change, chance in odds if chance is not None and chance >= least)
        likely = (change for change in likely if could_define(self._project, File(change.path, change.new), name))
        return [found for change in likely for found in self._newcomers(change) if found.definition.name == name]

    def _newcomers(self, change: FileChange) -> list[Defined]:
        return _newcomers(self._project, File(change.path, change.new), change.old)


@stored
def _newcomers(project: Project, file: File, old_blob: str) -> list[Defined]:
    project.files.parse([file, File(file.path, old_blob)] if old_blob else [])
    after = project.files.facts(file)
    before = project.files.facts(File(file.path, old_blob)) if old_blob else None
    known = {(definition.container, definition.name) for definition in before.definitions} if before else set()
    return [
        Defined.at(file, definition)
        for definition in (after.definitions if after else ())
        if not definition.local and (definition.container, definition.name) not in known
    ]
