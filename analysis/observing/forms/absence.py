"""Claims that something was removed, that there is no such thing, or that it is missing."""

from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.scope import Scope
from analysis.reading.names import is_distinctive
from analysis.repository.history import Departure, FileChange
from analysis.repository.project import Project
from analysis.repository.roles import is_peripheral

_MAJOR_KINDS = ("class", "function", "method", "constant")


def arrival(claim: Claim, presence: Observation, scope: Scope, *, is_denied: bool) -> Observation | None:
    """For a thing that is there, though the note finds it missing or, if `is_denied`, says that it is nowhere."""
    came = (_arrival_of_path if claim.kind == "path" else _arrival_of_name)(claim, presence, scope.project)
    if came is None:
        return None
    came_later = came.time > scope.written(claim.mention)
    definition = presence.found[0].definition if presence.found else None
    is_unmistakable = claim.kind == "path" or (definition is not None and definition.kind in _MAJOR_KINDS)
    if not came_later and not (is_denied and is_unmistakable):
        return None
    departure = Departure(came, came.landing) if came_later else None
    message = f"The note says that it is not there, but it is in {came.path}."
    return Observation(
        "changed", message, came.path, departure, presence.found, presence.paths, is_minor=not came_later
    )


def _arrival_of_path(claim: Claim, presence: Observation, project: Project) -> FileChange | None:
    """A bare name may mean any file that is called so."""
    text = claim.mention.text
    if len(presence.paths) != 1 or "*" in text or not ("/" in text.strip("/") or presence.paths[0] == text):
        return None
    changes = project.history.changes_of(presence.paths[0])
    return next((change for change in changes if not change.old and change.commit == change.landing), None)


def _arrival_of_name(claim: Claim, presence: Observation, project: Project) -> FileChange | None:
    """Only for a name that is too long to be a coincidence, and that one file alone has or defines."""
    name = claim.names[0] if claim.kind == "symbol" and len({each.lower() for each in claim.names}) == 1 else ""
    if len(name) < 7 or not presence.found or is_peripheral(path := presence.found[0].file.path):
        return None
    definition = presence.found[0].definition
    if definition and definition.kind not in _MAJOR_KINDS and not is_distinctive(name):
        return None
    if not definition and sum(not is_peripheral(file.path) for file in project.files_with(name)) > 1:
        return None
    changes = (change for change in project.history.changes_of(path) if change.commit == change.landing)
    return next((change for change in changes if not project.files.holds_word(name, change.old)), None)
