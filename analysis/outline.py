"""The `symbols` kind of job: every definition of a project, as evidence."""

from analysis.evidence import evidence_for
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from stilltrue.artifact import Evidence

_FILES_AT_ONCE = 500


def outline(project: Project) -> list[Evidence]:
    """What only a function body can see is left out, and so are the keys of configuration files."""
    files = sorted(file for same in project.searchable.values() for file in same)
    sources = [file for file in files if role_of(file.path) is Role.SOURCE]
    for path, reason in project.unread.items():
        project.skip(path, reason)
    for file in files:
        if role_of(file.path) is Role.UNSUPPORTED:
            project.skip(file.path, "unsupported_language")
    records = []
    for start in range(0, len(sources), _FILES_AT_ONCE):
        batch = sources[start : start + _FILES_AT_ONCE]
        project.files.load({file.blob for file in batch})
        project.files.parse(batch)
        for file in batch:
            if facts := project.files.facts(file):
                records += evidence_for(project, file, (found for found in facts.definitions if not found.local))
            else:
                project.skip(file.path, project.files.unparsed[file.blob])
        project.files.forget()
    return records
