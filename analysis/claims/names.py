"""Whether a bare name holds: anywhere in the project, or in the file that the note puts it in."""

from collections.abc import Iterable
from itertools import islice

from analysis.claims.claim import Outcome, not_here, on_branch, unchecked
from analysis.claims.paths import check_place
from analysis.facts import Definition
from analysis.following.names import Lost, find_lost, follow_definition, follow_word
from analysis.languages.registry import language_of
from analysis.mentions.references import Reference, Tie
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Style
from analysis.notes.stance import is_plainly_asserted
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_borrowed, is_test, role_of
from analysis.repository.scan import holds_word
from analysis.repository.sightings import Sighting, Use, find_definitions, sight

_MAX_SIGHTED_FILES = 25
_MAX_FORMER_USES = 12
_MAJOR_KINDS = ("class", "interface", "enum", "type", "function", "method", "macro", "constant")


def holds(found: Sighting) -> Outcome:
    verb = "defined" if found.definition else "used"
    return Outcome("holds", f"It is {verb} in {found.file.path}.", found=[found])


def is_visible(file: File, definition: Definition) -> bool:
    return not definition.local and definition.kind != "extension" and role_of(file.path) is Role.SOURCE


def is_own(file: File, definition: Definition) -> bool:
    """A definition of the program itself, rather than of its tests or of code that it borrows."""
    return is_visible(file, definition) and not is_test(file.path) and not is_borrowed(file.path)


def best_sighting(project: Project, name: str, files: Iterable[File] | None = None) -> Sighting | None:
    """The strongest occurrence today, the program's own before its tests'."""
    files = project.files_with(name) if files is None else list(files)
    own = [file for file in files if not is_test(file.path)]
    best = None
    for group in (own, [file for file in files if is_test(file.path)]):
        if found := next(find_definitions(project, name, group, is_visible), None):
            return found
        for index, file in enumerate(group):
            if (found := sight(project, file, name)) and (best is None or found.use > best.use):
                best = found
            if best and (best.use >= Use.CODE or (index >= _MAX_SIGHTED_FILES and best.use > Use.COMMENT)):
                break
        if best and best.use >= Use.TEXT:
            break
    return best if best and best.use > Use.COMMENT else None


def check_name(reference: Reference, scope: Scope) -> Outcome | None:
    project, name = scope.project, reference.name
    if reference.home and (outcome := _check_at_home(reference, scope)):
        return outcome
    found = best_sighting(project, name)
    if found and found.use >= Use.CODE and not is_test(found.file.path):
        return holds(found)
    is_weak = not reference.is_distinctive and reference.arguments is None
    if found and (is_weak or found.use is Use.STRING and not is_test(found.file.path)):
        return holds(found)

    def accept(file: File, definition: Definition) -> bool:
        if is_weak:
            return is_own(file, definition) and name[0].isupper() and definition.kind in _MAJOR_KINDS
        return is_own(file, definition) if found else is_visible(file, definition)

    if found and (reason := _why_unreadable(project, found.file)):
        return _skipped(project, found.file.path, reason)
    if lost := find_lost(project, name, project.changes_with(name), accept):
        if not (found and found.use >= Use.CODE and lost.departure.change.time <= scope.written(reference.mention)):
            return what_became_of(lost, reference, project, is_placed=False)
    if found and not (is_test(found.file.path) and found.use <= Use.STRING):
        return holds(found)
    if reference.is_distinctive and (departure := _last_use(reference, project)):
        return _no_longer_used(reference, departure, project)
    return holds(found) if found else never_seen(reference, scope)


def _check_at_home(reference: Reference, scope: Scope) -> Outcome | None:
    """None where the file settles nothing, and the name is to be looked for everywhere."""
    assert reference.home
    project, name, place = scope.project, reference.name, reference.home.place
    paths = place.located.paths[:5]
    if place.is_folder:
        files = [file for file in project.files_with(name) if file.path.startswith(tuple(f"{path}/" for path in paths))]
    else:
        files = [file for path in paths if (file := project.file(path))]
    found = best_sighting(project, name, files)
    if found and (found.use >= Use.CODE or (found.use >= Use.TEXT and reference.home.tie is not Tie.STATED)):
        if reason := _why_unreadable(project, found.file):
            return _skipped(project, found.file.path, reason)
        if found.definition or reference.home.tie is not Tie.STATED or _is_exported(project, found.file, name):
            return holds(found)
    if unread := next((path for path in paths if path in project.unread), None):
        return _skipped(project, unread, project.unread[unread])
    if place.is_folder:
        inside = tuple(f"{path}/" for path in paths)
        changes = [change for change in project.changes_with(name) if change.path.startswith(inside)]
    else:
        changes = sorted(change for path in paths for change in project.history.changes_of(path))
        changes = [
            change for change in changes if change.old and holds_word(name.encode(), project.files.content(change.old))
        ]
    lost = find_lost(project, name, changes, is_visible)
    if lost is None:
        return holds(found) if found and found.use >= Use.TEXT else None
    outcome = what_became_of(lost, reference, project, is_placed=True)
    if (
        outcome.verdict == "moved"
        and place.fate
        and place.fate.places == (outcome.now,)
        and _kept_whole(outcome, project)
    ):
        return holds(outcome.found[0])
    had_left = lost.departure.change.time <= scope.written(reference.mention)
    if reference.home.tie is Tie.LISTED and had_left and scope.is_dated_exactly(reference.mention) and not place.fate:
        return None
    if outcome.verdict == "gone" and reference.home.tie is Tie.LISTED and reference.is_distinctive:
        return None
    return outcome


def _is_exported(project: Project, file: File, name: str) -> bool:
    """A module offers whatever it imports; whether it means to cannot be told."""
    facts = project.files.facts(file)
    return (
        bool(facts) and any(name in (entry.name, entry.alias) or entry.name == "*" for entry in facts.imports)
        if facts
        else False
    )


def _kept_whole(outcome: Outcome, project: Project) -> bool:
    """Whether its file merely changed its path, which the finding on the path already says."""
    assert outcome.departure and outcome.now
    births = project.history.changes_of(outcome.now)
    return bool(births) and births[-1] <= outcome.departure.change._replace(path="\uffff")


def what_became_of(lost: Lost, reference: Reference, project: Project, *, is_placed: bool) -> Outcome:
    name = lost.definition.name
    heir, last = follow_definition(project, lost)
    if heir is None or heir.definition is None:
        blocked = blocked_by_unread(project, name, lost.file)
        return blocked or Outcome("gone", f"It was removed from {lost.file.path}.", departure=lost.departure, lost=last)
    now, path = heir.definition.name, heir.file.path
    if now != name:
        message = f"It was renamed to {now}, in {path}."
        stays_put = not is_placed or path == lost.file.path
        replacement = _with_name(reference, name, now) if stays_put else None
        return Outcome("renamed", message, now, lost.departure, [heir], lost=lost, replacement=replacement)
    if not is_placed:
        return holds(heir)
    owner = f"{heir.definition.container[-1]} in " if heir.definition.container else ""
    return Outcome("moved", f"It moved to {owner}{path}.", path, lost.departure, [heir], lost=lost)


def _with_name(reference: Reference, old: str, new: str) -> str:
    before, _, after = reference.chain.rpartition(old)
    return before + new + after + reference.mention.text[len(reference.chain) :]


def blocked_by_unread(project: Project, name: str, former: File) -> Outcome | None:
    """What was skipped may be where the name went, so it cannot be called gone."""
    for file in project.files_with(name):
        if (reason := _why_unreadable(project, file)) and sight(project, file, name):
            return _skipped(project, file.path, reason)
    language = language_of(former.path)
    for path, reason in project.unread.items():
        if (language_of(path) == language and not is_borrowed(path)) or reason.startswith("max_"):
            return _skipped(project, path, reason)
    return None


def _why_unreadable(project: Project, file: File) -> str | None:
    if role_of(file.path) is Role.UNSUPPORTED:
        return "unsupported_language"
    return project.files.unparsed.get(file.blob) if role_of(file.path) is Role.SOURCE else None


def _skipped(project: Project, path: str, reason: str) -> Outcome:
    project.skip(path, reason)
    return unchecked(reason, f"It may be in {path}, which could not be parsed.")


def _last_use(reference: Reference, project: Project) -> Departure | None:
    """When the program stopped using a name that it never defined: a variable of the environment, a key, a tool."""
    name = reference.name
    is_shouted = name.isupper()
    if reference.style < Style.SNIPPET and not is_shouted and "_" not in name:
        return None

    def was_used(path: str, blob: str) -> bool:
        found = sight(project, File(path, blob), name)
        return found is not None and found.use >= (Use.TEXT if is_shouted else Use.STRING)

    word = name.encode()
    changes = (
        change
        for change in project.changes_with(name)
        if not is_test(change.path)
        and (
            not holds_word(word, project.files.content(change.new)) or project.tree.blobs.get(change.path) == change.new
        )
    )
    return last_departure(islice(changes, _MAX_FORMER_USES), was_used)


def _no_longer_used(reference: Reference, departure: Departure, project: Project) -> Outcome:
    name, change = reference.name, departure.change
    if (now := follow_word(project, name, departure)) and (found := best_sighting(project, now)):
        replacement = _with_name(reference, name, now)
        return Outcome("renamed", f"It was renamed to {now}.", now, departure, [found], replacement=replacement)
    blocked = blocked_by_unread(project, name, File(change.path, change.old))
    return blocked or Outcome("gone", f"Its last use was removed from {change.path}.", departure=departure)


def never_seen(reference: Reference, scope: Scope, *, is_tied: bool = False) -> Outcome | None:
    """For a name that is not there and that history does not know."""
    project, name = scope.project, reference.name
    is_marked = reference.style is Style.CODE or reference.arguments == ""
    if not is_marked:
        return None
    if not reference.is_distinctive and not (reference.arguments == "" and reference.home) and not is_tied:
        return not_here()
    if unread := next((path for path, reason in project.unread.items() if reason.startswith("max_")), None):
        return _skipped(project, unread, project.unread[unread])
    for branch, file in project.branch_files_with(name)[:5]:
        if reference.is_distinctive and next(find_definitions(project, name, [file], is_visible), None):
            return on_branch(branch, file.path)
    if not (is_tied or _is_placed_in_source(reference, scope)) or not is_plainly_asserted(reference.mention):
        return not_here()
    if any(project.changes_with(name)) or any(project.files_with(name)) or not scope.is_about_project:
        return not_here()
    if not project.knows_all_names:
        project.skip(reference.home.place.written if reference.home else name, "incomplete_history")
        return unchecked("incomplete_history", "It is not there, and too little of history can be read to say more.")
    return Outcome("never_existed", "No commit ever had it.")


def _is_placed_in_source(reference: Reference, scope: Scope) -> bool:
    if reference.home is None or len(reference.parts) > 1:
        return False
    place, tie = reference.home.place, reference.home.tie
    if not place.located:
        outcome = check_place(place, scope)
        return outcome is not None and outcome.verdict == "never_existed"
    if any(path in scope.project.unread for path in place.located.paths):
        return False
    is_source = place.is_folder or role_of(place.located.paths[0]) is Role.SOURCE
    return is_source and (tie is Tie.STATED or (tie is Tie.BESIDE and not place.is_folder))
