"""An evidence record of an earlier artifact, followed to today like a claim."""

from analysis.claims.claim import Outcome, unchecked
from analysis.claims.names import blocked_by_unread, holds
from analysis.evidence import definition_cited
from analysis.facts import Definition
from analysis.following.names import find_lost, follow_definition
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.sightings import find_definitions
from stilltrue.artifact import Evidence


def follow_record(record: Evidence, project: Project) -> Outcome:
    file, cited = definition_cited(record, project.objects, project.pinned.overlay, project.services)

    def is_same(_: File, definition: Definition) -> bool:
        return definition.container == cited.container

    today = project.file(file.path)
    if found := next(find_definitions(project, cited.name, [today] if today else [], is_same), None):
        return holds(found)
    if blocked := today and project.files.facts(today) is None and blocked_by_unread(project, cited.name, file):
        return blocked
    lost = find_lost(project, cited.name, project.history.changes_of(file.path), is_same, by_line=False)
    if lost is None:
        return blocked_by_unread(project, cited.name, file) or unchecked(
            "not_in_history", "This revision does not descend from one that had the definition."
        )
    heir, last = follow_definition(project, lost)
    if heir is None or heir.definition is None:
        gone = Outcome("gone", f"It was removed from {file.path}.", departure=lost.departure, lost=last)
        return blocked_by_unread(project, cited.name, file) or gone
    name, path = heir.definition.name, heir.file.path
    if name != cited.name:
        return Outcome("renamed", f"It was renamed to {name}, in {path}.", name, lost.departure, [heir], lost=lost)
    return Outcome("moved", f"It moved to {path}.", path, lost.departure, [heir], lost=lost)
