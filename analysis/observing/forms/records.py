"""An evidence record of an earlier artifact, followed to today like a claim."""

from analysis.evidence import definition_cited
from analysis.facts import Definition
from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.lost import find_lost
from analysis.observing.forms.presence import blocked_by_unread, holds, what_became_of
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.sightings import Defined, definitions_in
from stilltrue.artifact import Evidence


def follow_record(record: Evidence, project: Project) -> Observation:
    file, cited = definition_cited(record, project.objects, project.pinned.overlay, project.services)

    def is_same(_: File, definition: Definition) -> bool:
        return definition.container == cited.container

    if today := project.file(file.path):
        same = [found for found in definitions_in(project, today, cited.name) if is_same(today, found)]
        if same:
            nearest = min(same, key=lambda found: (found.kind != cited.kind, found.parameters != cited.parameters))
            return holds(Defined.at(today, nearest), project)
    if lost := find_lost(project, cited.name, project.history.changes_of(file.path), is_same, in_detail=True):
        return what_became_of(lost, project)
    elsewhere = unchecked("not_in_history", "This revision does not descend from one that had the definition.")
    return blocked_by_unread(project, cited.name, file.path) or elsewhere
