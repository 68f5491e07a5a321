"""Follow files and folders through moves, renames and splits."""

from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile

from msgspec import Struct

from analysis.kept import forget_answer, once_a_task, stored
from analysis.repository.files import File, Files
from analysis.repository.history import WORK_TREE, Departure, FileChange, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_a_stray_copy, is_borrowed, is_test, role_of
from analysis.repository.tree import extension_of, folder_of, name_of, stem_of

_MAX_CANDIDATES = 400
_MAX_HOPS = 50
_FOLDER_SAMPLE = 24
_HEADER = (b"/*", b"*", b"//", b"#")
_BOILERPLATE = (b"import ", b"from ", b"using ", b"use ", b"#include", b"package ", b"require ", b"namespace ")

Lines = frozenset[bytes]


class Fate(Struct, frozen=True):
    """Where a path's content is today: nowhere, in one place, or split over several.

    `last` is its final version where the trail ends in a deletion.
    """

    departure: Departure
    places: tuple[str, ...] = ()
    last: File | None = None


def substance(files: Files, blob: str) -> Lines:
    """The lines that could tell one file from another, so not its licence or its imports."""
    body = dropwhile(lambda line: not line or line.startswith(_HEADER), files.lines(blob))
    return frozenset([line for line in body if len(line) > 7 and not line.startswith(_BOILERPLATE)])


def share(part: Lines, whole: Iterable[bytes]) -> float:
    """How much of `part`, by length, is in `whole`."""
    return sum(map(len, part.intersection(whole))) / (sum(map(len, part)) or 1)


def departure_of(project: Project, path: str) -> Departure | None:
    history = project.history
    if departure := last_departure(history.changes_of(path), lambda *_: True):
        return departure
    changes = sorted(change for file in history.paths.under(path) for change in history.changes_of(file))
    return last_departure(changes, lambda *_: True)


def follow_path(project: Project, path: str) -> Fate | None:
    """None where no commit removed it. A trail with a blind spot is followed anew, so that each claim meets that."""
    known = len(project.files.blind_spots)
    fate = _follow_path(project, path)
    if len(project.files.blind_spots) > known:
        forget_answer(_follow_path, project, path)
    return fate


@once_a_task
def _follow_path(project: Project, path: str) -> Fate | None:
    departure = departure_of(project, path)
    if departure is None:
        return None
    if departure.change.path != path:
        return Fate(departure, _follow_folder(project, path, departure) or _folder_put_below(project, path))
    places, last = _follow_file(project, departure.change, _MAX_HOPS)
    if not places and (twin := _put_below(project, path)) and twin in project.tree.blobs:
        return Fate(departure, (twin,))
    package = path.rpartition(".")[0]
    if places and package and all(place.startswith(f"{package}/") for place in places):
        return Fate(departure, (f"{package}/",) if len(places) > 1 or stem_of(places[0]) != stem_of(path) else places)
    return Fate(departure, places, last)


def _put_below(project: Project, path: str) -> str | None:
    """The one path today that ends in all of the old, as when a tree is copied into `backend/` and deleted later."""
    twins = project.tree.paths.ending_in(path) if "/" in path and role_of(path) is Role.SOURCE else []
    return twins[0] if len(twins) == 1 and not is_borrowed(twins[0]) and is_test(twins[0]) == is_test(path) else None


def _folder_put_below(project: Project, folder: str) -> tuple[str, ...]:
    """The one namesake that has most of its files' names."""
    names = {name_of(path) for path in project.history.paths.under(folder)}
    twins = [
        twin
        for twin in project.tree.paths.ending_in("/".join(folder.split("/")[-2:]))
        if len(names.intersection(map(name_of, project.tree.paths.under(twin)))) * 2 > max(len(names), 4)
    ]
    return (f"{twins[0]}/",) if len(twins) == 1 else ()


def _follow_file(project: Project, deletion: FileChange, hops: int) -> tuple[tuple[str, ...], File | None]:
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


def heirs_of(project: Project, deletion: FileChange) -> list[str]:
    """The files that took over a deleted file's content in the same commit, or were copied from it before."""
    if deletion.commit == WORK_TREE:
        heirs = _heirs_in_commit(project, deletion)
    else:
        heirs = _heirs_in(project, deletion.commit, deletion.path)
    return heirs[0] or _copied_before(project, deletion) or heirs[1]


@stored
def _heirs_in(project: Project, commit: str, path: str) -> tuple[list[str], list[str]]:
    return _heirs_in_commit(project, next(each for each in project.history.changes_in(commit) if each.path == path))


def _heirs_in_commit(project: Project, deletion: FileChange) -> tuple[list[str], list[str]]:
    """Those that its content shows, and those that only its name suggests."""
    written = (change for change in project.history.changes_in(deletion.commit) if change.new)
    changes = [change for change in written if is_a_stray_copy(deletion.path) or not is_a_stray_copy(change.path)]
    if not changes:
        return [], []
    added = [change for change in changes if not change.old]
    old = substance(project.files, deletion.old)
    package = deletion.path.rpartition(".")[0]
    return (
        _moved_as_it_was(project, deletion, old, added)
        or _moved_with_edits(project.files, deletion.path, old, changes)
        or [change.path for change in added if package and change.path.startswith(f"{package}/")][:5]
    ), _rewritten(deletion.path, added)


def _moved_as_it_was(project: Project, deletion: FileChange, old: Lines, added: list[FileChange]) -> list[str]:
    path, files = deletion.path, project.files
    is_blank = not files.content(deletion.old).strip()
    copies = [change.path for change in added if change.new == deletion.old]
    if len(copies) == 1 and not is_blank:
        return copies
    namesakes = [change for change in added if name_of(change.path) == name_of(path)]
    namesakes.sort(key=lambda change: (change.new != deletion.old, -_shared_segments(path, change.path)))
    if old:
        return [change.path for change in namesakes[:3] if share(old, files.lines(change.new)) >= 0.9][:1]
    # With no line to know it by, it must be the only one of its name on both sides.
    deleted = [change for change in project.history.changes_in(deletion.commit) if not change.new]
    is_alone = len(namesakes) == 1 == sum(name_of(change.path) == name_of(path) for change in deleted)
    return [namesakes[0].path] if is_alone and (not is_blank or namesakes[0].new == deletion.old) else []


def _moved_with_edits(files: Files, path: str, old: Lines, changes: list[FileChange]) -> list[str]:
    related = [change for change in changes if old and _could_inherit(path, change.path)]
    related.sort(key=lambda change: (stem_of(change.path) != stem_of(path), -_shared_segments(path, change.path)))
    taken = {}
    for change in related[:_MAX_CANDIDATES]:
        if lines := old.intersection(files.lines(change.new)):
            taken[change] = lines.difference(files.lines(change.old))
    if not taken:
        return []

    def is_namesake(change: FileChange) -> bool:
        return not change.old and stem_of(change.path) == stem_of(path)

    ranked = sorted(taken, key=lambda change: (-share(old, taken[change]) - 0.2 * is_namesake(change), change.path))
    best, most = ranked[0], share(old, taken[ranked[0]])
    parts, left = [], old
    for change in ranked[:30] if most < (0.5 if is_namesake(best) else 0.75) else ():
        gained = substance(files, change.new).difference(files.lines(change.old))
        if share(old, left & taken[change]) >= 0.05 and share(gained, old) >= 0.3:
            parts.append(change.path)
            left -= taken[change]
    if len(parts) > 1 and share(old, left) <= 0.5:
        return parts
    return [best.path] if most >= (0.2 if is_namesake(best) else 0.7 if best.old else 0.5) else []


def _rewritten(path: str, added: list[FileChange]) -> list[str]:
    """A file that was put into another language or format keeps its folder and its stem, and none of its lines."""
    stem, role = path.rpartition(".")[0], role_of(path)
    kinds = (Role.SOURCE, Role.UNSUPPORTED, Role.CONFIG)
    twins = [change.path for change in added if extension_of(path) and change.path.rpartition(".")[0] == stem]
    return twins if len(twins) == 1 and role in kinds and role_of(twins[0]) in kinds else []


def _copied_before(project: Project, deletion: FileChange) -> list[str]:
    history, path = project.history, deletion.path
    for twin in project.tree.paths.named(name_of(path))[:20]:
        is_later = twin != path and not is_a_stray_copy(twin) and history.born(twin) >= history.born(path)
        if is_later and (file := project.file(twin)) and _is_copy(project.files, deletion.old, file.blob):
            return [twin]
    return []


@stored
def _is_copy(files: Files, original_blob: str, copy_blob: str) -> bool:
    original, copy = substance(files, original_blob), substance(files, copy_blob)
    return len(original) >= 3 and share(original, copy) >= 0.7 and share(copy, original) >= 0.4


@stored
def _has_substance(files: Files, blob: str) -> bool:
    return bool(substance(files, blob))


def _could_inherit(path: str, heir: str) -> bool:
    is_same_kind = extension_of(heir) == extension_of(path) or stem_of(heir) == stem_of(path)
    return is_same_kind and (is_test(heir) == is_test(path) or name_of(heir) == name_of(path))


def _shared_segments(one: str, other: str) -> int:
    return len(set(one.split("/")) & set(other.split("/")))


def _follow_folder(project: Project, folder: str, departure: Departure) -> tuple[str, ...]:
    """Where most of the files that it held last have gone."""
    history = project.history
    # A branch that lands later may repeat the deletions.
    landed = (
        (each for each in history.changes_of(path) if each.landing == departure.change.landing)
        for path in history.paths.under(folder)
    )
    deletions = [change for changes in landed if (change := next(changes, None)) and not change.new]
    deletions = [change for change in deletions if _has_substance(project.files, change.old)] or deletions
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
        # Files that were merely put away among many others take no folder with them.
        elders = sum(history.born(path) < departure.change.time for path in project.tree.paths.under(homes[0]))
        is_heir = name_of(homes[0]) == name_of(folder) or elders <= 2 * len(deletions)
        return (f"{homes[0]}/",) if is_heir else ()
    return tuple(f"{home}/" for home in homes[:8])
