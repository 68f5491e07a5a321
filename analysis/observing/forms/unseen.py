"""A name that is not there and that history does not know: it is on another branch, never existed, or is not ours."""

import re

from analysis.observing.claim import Observation, not_here, on_branch, too_little_history
from analysis.observing.forms.company import files_of_company
from analysis.observing.forms.paths import check_place
from analysis.observing.forms.presence import is_visible, skipped
from analysis.observing.resolving.references import Reference, Tie
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Style
from analysis.reading.stance import is_plainly_asserted
from analysis.repository.project import LIMIT_REASONS
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import find_definitions
from analysis.repository.tree import stem_of
from analysis.repository.words import folded

_CALLED_OURS_BEFORE = re.compile(r"\b(?:our|helper:?)\s*$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[a-z][NX](?![a-z])|(?:Foo|Bar|Xxx|XXX|^[Mm]y|^[Yy]our)(?![a-z])")
_KIND_AFTER = re.compile(r"\s+(?:\w+\s)?(?:class|enum|interface|method|function|constant)\b")
_CALLED_OURS_AFTER = re.compile(r"\s*helper\b")


def never_seen(reference: Reference, scope: Scope, *, is_tied: bool = False) -> Observation | None:
    """`is_tied` says that the note puts it on a class of this project."""
    project, name = scope.project, reference.name
    is_marked = reference.style is Style.CODE or reference.arguments == ""
    is_in_phantom = _is_in_phantom_file(reference, scope)
    is_in_company = len(reference.parts) == 1 and reference.is_distinctive and not reference.is_in_sample
    is_in_company = is_in_company and not project.files_with(name) and bool(files_of_company(reference, scope))
    if not is_marked and not is_in_phantom and not is_in_company:
        return None
    if not reference.is_distinctive and not (reference.arguments is not None and reference.home) and not is_tied:
        return not_here()
    if unread := next((path for path, reason in project.unread.items() if reason in LIMIT_REASONS), None):
        return skipped(project, unread, project.unread[unread])
    for branch, file in project.branch_files_with(name)[:5]:
        if reference.is_distinctive and next(find_definitions(project, name, [file], is_visible), None):
            return on_branch(branch, file.path)
    is_tied = (
        is_tied
        or is_in_phantom
        or is_in_company
        or _is_placed_in_source(reference, scope)
        or _is_called_ours(reference)
    )
    if (
        not is_tied
        or _PLACEHOLDER.search(name)
        or not is_plainly_asserted(reference.mention)
        or not scope.is_about_project
    ):
        return not_here()
    if project.ever_had(name) or _is_label_of_a_file(reference, scope):
        return not_here()
    if unread := next(iter(project.unread), None):
        return skipped(project, unread, project.unread[unread])
    if not project.knows_all_names:
        return too_little_history()
    return Observation("never_existed", "No commit ever had it.")


def _is_in_phantom_file(reference: Reference, scope: Scope) -> bool:
    """Whether the note puts it in a file that itself never existed."""
    home = reference.home
    if home is None or home.place.located or home.place.mention.block is not reference.mention.block:
        return False
    is_own_name = len(reference.parts) == 1 and reference.mention.block.text[reference.mention.start - 1] != "@"
    is_declared = reference.arguments is not None or _KIND_AFTER.match(reference.mention.after)
    seen = check_place(home.place, scope) if is_own_name and is_declared else None
    return seen is not None and seen.verdict == "never_existed"


def _is_placed_in_source(reference: Reference, scope: Scope) -> bool:
    if reference.home is None or len(reference.parts) > 1 or not reference.home.place.located:
        return False
    place, tie = reference.home.place, reference.home.tie
    is_source = place.is_folder or role_of(place.located.paths[0]) is Role.SOURCE
    return is_source and (tie is Tie.STATED or (tie is Tie.BESIDE and not place.is_folder))


def _is_label_of_a_file(reference: Reference, scope: Scope) -> bool:
    """**QualityGates** may only be a title for quality_gates.py."""
    stems = (folded(stem_of(path)) for path in scope.project.tree.paths.files)
    return reference.style is Style.BOLD and folded(reference.name) in stems


def _is_called_ours(reference: Reference) -> bool:
    mention = reference.mention
    is_ours = _CALLED_OURS_BEFORE.search(mention.before[-20:]) or _CALLED_OURS_AFTER.match(mention.after)
    return bool(is_ours) and len(reference.parts) == 1 and reference.arguments is not None
