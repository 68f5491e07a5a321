"""Whether a name has left the place that the text around it points to, whatever namesakes there are elsewhere."""

from itertools import islice

from analysis.facts import Definition
from analysis.observing.claim import Observation
from analysis.observing.following.lost import find_lost
from analysis.observing.forms.presence import is_only_renamed, is_own, what_became_of
from analysis.observing.resolving.grounding import changes_since, earliest, left
from analysis.observing.resolving.origins import origin_of
from analysis.observing.resolving.references import Reference, Tie
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Style
from analysis.repository.files import File
from analysis.repository.history import FileChange
from analysis.repository.owners import find_members, inherited, types_named
from analysis.repository.roles import Role, is_peripheral, role_of
from analysis.repository.sightings import Use, sight
from analysis.repository.tree import name_of, stem_of

_MAX_OWNERS = 6
_MAX_FILES = 80


def left_its_surroundings(reference: Reference, scope: Scope) -> Observation | None:
    project, name = scope.project, reference.name
    if reference.is_word and (reference.style is not Style.CODE or len(name) < 4):
        return None
    if reference.style is Style.SNIPPET and reference.name.islower() and _is_an_argument(reference):
        return None
    files, owners, package = _files_around(reference, scope), _owners_around(reference, scope), scope.package
    if not (files or owners or package):
        return None
    today = [file.path for file in project.files_with(name)]
    if files.intersection(today) or len(today) > _MAX_FILES * (1 + bool(files or owners) * 10):
        return None
    if reference.is_word or any(path.startswith(package) for path in today):
        package = ""

    def is_meant(file: File, definition: Definition) -> bool:
        is_around = file.path in files or (bool(package) and file.path.startswith(package))
        is_member = bool(owners.intersection(definition.container[-1:]))
        return is_own(file, definition) and (is_member or (is_around and not reference.is_word))

    def is_near(change: FileChange) -> bool:
        if change.path in files or (package and change.path.startswith(package)):
            return True
        return any(stem_of(change.path) == owner or project.may_have_had(owner, change, time) for owner in owners)

    time = earliest(reference.mention, scope)
    changes = changes_since(project, name, time)
    suspects = (each for each in changes if not is_peripheral(each.path) and is_near(each))
    if (lost := find_lost(project, name, suspects, is_meant)) and not _is_on_one_of(owners, name, scope):
        if reference.is_word and lost.file.path in today:
            return None
        seen = what_became_of(lost, project)
        seen.scope = lost.file.path
        if seen.verdict == "renamed" and seen.now and is_only_renamed(lost, seen, project):
            seen.replacement = reference.with_name(name, seen.now)
        return seen if seen.verdict in ("gone", "renamed") else None
    return _no_longer_used_there(reference, [change for change in changes if change.path in files], scope)


def _is_an_argument(reference: Reference) -> bool:
    mention = reference.mention
    before = mention.block.text[mention.outer[0] : mention.start]
    return before.count("(") > before.count(")")


def _files_around(reference: Reference, scope: Scope) -> set[str]:
    home, origin = reference.home, origin_of(reference.mention.block, scope)
    paths = [origin.path] if origin else []
    if home and not home.place.is_folder and not reference.is_in_sample:
        paths += home.place.located.today[:3]
    return {path for path in paths if role_of(path) is not Role.INERT and not name_of(path).startswith(".env")}


def _owners_around(reference: Reference, scope: Scope) -> set[str]:
    """The types that its sentence or its title names."""
    mention = reference.mention
    start, end = mention.sentence
    near = [other for other in scope.references[mention.block] if start <= other.mention.start < end]
    near += [other for outer in islice(mention.block.context(), 2) for other in scope.references.get(outer, ())[:2]]
    names = (other.parts[0] for other in near if other is not reference and not reference.is_in_sample)
    return set(islice(dict.fromkeys(name for name in names if name[0].isupper() and not name.isupper()), _MAX_OWNERS))


def _is_on_one_of(owners: set[str], name: str, scope: Scope) -> bool:
    project = scope.project
    return any(
        next(find_members(project, (owner, name)), None)
        or inherited(project, list(islice(types_named(project, owner), 3)), name).member
        for owner in sorted(owners)
    )


def _no_longer_used_there(reference: Reference, changes: list[FileChange], scope: Scope) -> Observation | None:
    """Only where the note names the file in the same breath."""
    project, name, home = scope.project, reference.name, reference.home
    if not changes or not home or home.place.mention.block is not reference.mention.block or reference.is_word:
        return None
    block = reference.mention.block
    beside = {
        path
        for outer in (block, *block.context())
        for each in scope.places.get(outer, ())
        for path in each.located.today
    }
    if any(file.path in beside for file in project.files_with(name)):
        return None
    departure = left(changes, lambda blob: project.files.holds_word(name, blob))
    found = sight(project, File(departure.change.path, departure.change.old), name) if departure else None
    if departure is None or found is None or found.use < Use.TEXT:
        return None
    path = departure.change.path
    seen = Observation("gone", f"It is no longer in {path}.", departure=departure, is_minor=True, scope=path)
    # A summary of a file also names what the file reaches through others.
    is_a_summary = home.place.leads and (block.is_item or block.kind in ("tree", "row"))
    seen.is_a_guess = is_a_summary and home.tie is not Tie.STATED and found.definition is None
    return seen
