"""Whether a qualified name holds: this member on that class, in that module, or on such an instance."""

from itertools import islice

from msgspec.structs import replace

from analysis.observing.claim import Observation, not_here
from analysis.observing.following.lost import Lost, find_lost
from analysis.observing.forms.names import check_name, wherever_it_went
from analysis.observing.forms.presence import best_sighting, holds, is_own, what_became_of
from analysis.observing.forms.unseen import never_seen
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Style
from analysis.reading.names import is_distinctive
from analysis.repository.owners import SELF, find_members, inherited, is_inside, is_module, types_named
from analysis.repository.project import Project
from analysis.repository.roles import is_peripheral, is_test
from analysis.repository.sightings import Use
from analysis.repository.words import folded


def check_member(reference: Reference, scope: Scope) -> Observation | None:
    project = scope.project
    owner, name = reference.parts[-2:]
    if owner in SELF:
        return check_name(replace(reference, parts=(name,)), scope)
    if member := next(find_members(project, reference.parts), None):
        return holds(member, project)
    types = list(islice(types_named(project, owner), 8))
    inheritance = inherited(project, types, name)
    if inheritance.member:
        return holds(inheritance.member, project)
    as_written = best_sighting(project, reference.tail)
    if as_written and as_written.use >= Use.TEXT and not is_test(as_written.file.path):
        return holds(as_written, project)
    modules = [] if types else [file for file in project.files_with(name) if is_module(owner, file)]
    if (found := best_sighting(project, name, modules)) and found.use >= Use.CODE:
        return holds(found, project)

    if lost_owner := _lost_owner(reference, project):
        return wherever_it_went(lost_owner, reference, project)
    if (types or len(owner) > 2) and (seen := _left_its_owner(reference, project)):
        return seen
    if as_written:
        return holds(as_written, project)
    if not types:
        return _on_instance(reference, scope)
    # Macros, decorators and assignments make members that no parser sees as definitions.
    if (found := best_sighting(project, name, [one.file for one in types])) and found.use >= Use.TEXT:
        return holds(found, project)
    return never_seen(reference, scope, is_tied=inheritance.is_all_known and is_distinctive(owner))


def _lost_owner(reference: Reference, project: Project) -> Lost | None:
    """A member cannot hold where the thing that it is on has left."""
    for qualifier in reference.parts[:-1]:
        is_absent = (is_distinctive(qualifier) or qualifier[0].isupper()) and not best_sighting(project, qualifier)
        if is_absent and (lost := find_lost(project, qualifier, project.changes_with(qualifier), is_own)):
            return lost
    return None


def _left_its_owner(reference: Reference, project: Project) -> Observation | None:
    *qualifiers, name = reference.parts
    owner = qualifiers[-1]
    own = (change for change in project.changes_with(name) if not is_peripheral(change.path))
    changes = (
        change for change in own if folded(owner) in folded(change.path) or project.files.holds_word(owner, change.old)
    )
    lost = find_lost(project, name, changes, lambda file, old: is_own(file, old) and is_inside(qualifiers, file, old))
    if lost is None:
        return None
    seen = what_became_of(lost, project)
    heir = seen.found[0] if seen.found else None
    if heir and heir.definition and seen.verdict == "moved":
        facts = project.files.facts(heir.file)
        # Around a syntax error a parser may mistake the owner.
        is_misread = heir.file.path == lost.file.path and facts is not None and facts.has_errors
        if is_misread or is_inside(qualifiers, heir.file, heir.definition):
            return holds(heir, project)
    elif heir and seen.now and heir.file.path == lost.file.path:
        seen.replacement = reference.with_name(name, seen.now)
    return seen


def _on_instance(reference: Reference, scope: Scope) -> Observation | None:
    """The owner's type is unknown, so the name is checked alone where the program has such an owner."""
    owner = reference.parts[-2]
    alone = replace(reference, parts=(reference.name,), home=None)
    if scope.project.files_with(owner) and (seen := check_name(alone, scope)):
        is_defined = seen.verdict == "holds" and any(found.definition for found in seen.found)
        has_left = seen.verdict in ("gone", "renamed")
        if (is_defined and owner[0].islower()) or (has_left and reference.is_distinctive):
            return seen
    return not_here() if reference.style is Style.CODE else None
