"""Follow files and folders through moves, renames and splits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile, islice

from analysis.repository.commits import NOT_A_BLOB
from analysis.repository.files import File, Files
from analysis.repository.history import Change, Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import is_test
from analysis.repository.tree import extension_of, folder_of, name_of, stem_of

_MAX_CANDIDATES = 400
_MAX_HOPS = 50
_FOLDER_SAMPLE = 24
_HEADER = (b"/*", b"*", b"//", b"#")
_BOILERPLATE = (b"import ", b"from ", b"using ", b"use ", b"#include", b"package ", b"require ", b"namespace ")


@dataclass(frozen=True)
class Fate:
    """Where a path's content is today: nowhere, in one place, or split over several.

    `last` is its final version where the trail ends in a deletion.
    """

    departure: Departure
    places: tuple[str, ...] = ()
    last: File | None = None


def substance(files: Files, blob: str) -> frozenset[bytes]:
    """The lines that could tell one file from another, so not its licence or its imports."""
    body = dropwhile(lambda line: not line or line.startswith(_HEADER), files.lines(blob))
    return frozenset(line for line in body if len(line) > 7 and not line.startswith(_BOILERPLATE))


def share(part: frozenset[bytes], whole: frozenset[bytes]) -> float:
    """How much of `part`, by length, is in `whole`."""
    return sum(map(len, part & whole)) / (sum(map(len, part)) or 1)


def departure_of(project: Project, path: str) -> Departure | None:
    history = project.history
    if departure := last_departure(history.changes_of(path), lambda *_: True):
        return departure
    changes = sorted(change for file in history.paths.under(path) for change in history.changes_of(file))
    return last_departure(changes, lambda *_: True)


def follow_path(project: Project, path: str) -> Fate | None:
    """None where no commit removed it."""
    departure = departure_of(project, path)
    if departure is None:
        return None
    if departure.change.path != path:
        return Fate(departure, _follow_folder(project, path, departure))
    places, last = _follow_file(project, departure.change, _MAX_HOPS)
    package = path.rpartition(".")[0]
    if places and package and all(place.startswith(f"{package}/") for place in places):
        return Fate(departure, (f"{package}/",) if len(places) > 1 or stem_of(places[0]) != stem_of(path) else places)
    return Fate(departure, places, last)


def _follow_file(project: Project, deletion: Change, hops: int) -> tuple[tuple[str, ...], File | None]:
    places: list[str] = []
    last = File(deletion.path, deletion.old)
    heirs = heirs_of(project, deletion)
    for heir in heirs:
        later = (change for change in project.history.changes_of(heir) if change.commit != deletion.commit)
        if heir in project.tree:
            places.append(heir)
        elif hops and (next_step := last_departure(later, lambda *_: True)):
            further, further_last = _follow_file(project, next_step.change, (hops - 1) // len(heirs))
            places += further
            last = further_last or last
    return tuple(dict.fromkeys(places)), None if places else last


def heirs_of(project: Project, deletion: Change) -> list[str]:
    """The files that took over a deleted file's content in the same commit, or were copied from it before."""
    path, files = deletion.path, project.files
    changes = [change for change in project.history.changes_in(deletion.commit) if change.new]
    old = substance(files, deletion.old)
    added = [change for change in changes if not change.old]
    copies = [change.path for change in added if change.new == deletion.old]
    namesakes = [copy for copy in copies if name_of(copy) == name_of(path)]
    if len(copies) == 1 and files.content(deletion.old).strip() and deletion.old != NOT_A_BLOB:
        return copies
    if namesakes and (old or len(namesakes) == 1 == _deleted_alike(project, deletion)):
        return [max(namesakes, key=lambda copy: _shared_segments(path, copy))]
    if not old:
        namesakes = [change.path for change in added if name_of(change.path) == name_of(path)]
        return namesakes if len(namesakes) == 1 and files.content(deletion.old).strip() else []

    related = [change for change in changes if _could_inherit(path, change.path)]
    related.sort(key=lambda change: (stem_of(change.path) != stem_of(path), -_shared_segments(path, change.path)))
    gains = {
        change.path: substance(files, change.new) - (substance(files, change.old) if change.old else frozenset())
        for change in related[:_MAX_CANDIDATES]
    }
    taken = {heir: share(old, gain) for heir, gain in gains.items()}
    ranked = sorted(taken, key=lambda heir: (-taken[heir] - 0.2 * (stem_of(heir) == stem_of(path)), heir))
    parts = _parts(old, ((heir, gains[heir]) for heir in ranked))
    if ranked:
        best, is_new = ranked[0], ranked[0] in {change.path for change in added}
        is_namesake = is_new and stem_of(best) == stem_of(path)
        if len(parts) > 1 and taken[best] < (0.5 if is_namesake else 0.75):
            if share(old, frozenset().union(*(gains[part] for part in parts))) >= 0.5:
                return parts
        if taken[best] >= (0.2 if is_namesake else 0.5 if is_new else 0.7):
            return [best]
    package = path.rpartition(".")[0]
    if inside := [change.path for change in added if package and change.path.startswith(f"{package}/")]:
        return inside[:5]
    for twin in project.tree.paths.named(name_of(path))[:20]:
        if (file := project.file(twin)) and twin != path and _is_copy(old, substance(files, file.blob)):
            if project.history.changes_of(twin)[-1].time >= project.history.changes_of(path)[-1].time:
                return [twin]
    return []


def _is_copy(one: frozenset[bytes], other: frozenset[bytes]) -> bool:
    return len(one) >= 3 and share(one, other) >= 0.7 and share(other, one) >= 0.4


def _parts(old: frozenset[bytes], gains: Iterable[tuple[str, frozenset[bytes]]]) -> list[str]:
    """The heirs that each took a real piece which no earlier one took."""
    parts, left = [], old
    for heir, gain in islice(gains, 30):
        if share(old, left & gain) >= 0.05 and share(gain, old) >= 0.3:
            parts.append(heir)
            left -= gain
    return parts


def _could_inherit(path: str, heir: str) -> bool:
    is_same_kind = extension_of(heir) == extension_of(path) or stem_of(heir) == stem_of(path)
    return is_same_kind and (is_test(heir) == is_test(path) or name_of(heir) == name_of(path))


def _deleted_alike(project: Project, deletion: Change) -> int:
    changes = project.history.changes_in(deletion.commit)
    return sum(not change.new and change.old == deletion.old for change in changes)


def _shared_segments(one: str, other: str) -> int:
    return len(set(one.split("/")) & set(other.split("/")))


def _follow_folder(project: Project, folder: str, departure: Departure) -> tuple[str, ...]:
    """Where most of the files that it held last have gone."""
    history = project.history
    last_changes = [history.changes_of(path)[0] for path in history.paths.under(folder)]
    deletions = [change for change in last_changes if not change.new and change.landing == departure.change.landing]
    deletions = [change for change in deletions if substance(project.files, change.old)] or deletions
    sample = deletions[:: len(deletions) // _FOLDER_SAMPLE + 1]
    votes: Counter[str] = Counter()
    for deletion in sample:
        for place in _follow_file(project, deletion, _MAX_HOPS)[0][:1]:
            inner = folder_of(deletion.path).removeprefix(folder)
            votes[folder_of(place).removesuffix(inner)] += 1
    homes = sorted((home for home in votes if home), key=lambda home: (-votes[home], home))
    if not homes or votes.total() * 2 < len(sample):
        return ()
    if votes[homes[0]] * 3 >= votes.total() * 2:
        return (f"{homes[0]}/",)
    return tuple(f"{home}/" for home in homes[:8])
