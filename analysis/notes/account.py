"""Account for the notes that a check found and did not read, and for those that a host will not load."""

from collections.abc import Iterator, Sequence

from analysis.inputs import Note
from analysis.notes.folder import RevisionFolder, own_notes
from analysis.notes.selection import Selection, is_other_peoples
from analysis.repository.project import Project
from analysis.repository.tree import name_of
from stilltrue.artifact import PassOverReason, ProjectSummary
from stilltrue.conventions import TOML_PROMPTS
from stilltrue.globs import lies_at
from stilltrue.imports import PROSE_EXTENSIONS, follow_imports, import_hops, leaves_project
from stilltrue.loading import loading_warnings
from stilltrue.notes import is_doc, is_usual_note, proper_name, purpose_of

_MAX_LISTED = 100
_MESSAGES: dict[PassOverReason, str] = {
    "not_selected": "This check was of other notes, or `notes` in .stilltrue.toml leaves them out.",
    "name_case": "Only the case of the name is wrong for an agent. Rename them, or add them to `notes`.",
    "outside_repository": "They are imported or linked from outside the repository. Name them with --note.",
    "not_markdown": "Prompts that are written in TOML are not read.",
    "not_loaded": "They lie in no skills folder that is known. To check them, add them to `notes` in .stilltrue.toml.",
    "other_peoples": "They lie in other people's code.",
    "doc": "They are docs. Add --docs to check them.",
}


def add_account(summary: ProjectSummary, project: Project, notes: Sequence[Note]) -> ProjectSummary:
    """`notes` are all that the check read."""
    folder = RevisionFolder(project, notes)
    selection = Selection(project, folder)
    read = [note.repository_path or "" for note in own_notes(project, notes)]
    accounted = {*read, *(each["path"] for each in summary["coverage"]["skipped"])}
    by_reason: dict[PassOverReason, dict[str, None]] = {reason: {} for reason in _MESSAGES}
    for path, reason in (*_unread(project, selection, folder), *_outside(read, selection, folder, project)):
        if path not in accounted:
            accounted.add(path)
            by_reason[reason][path] = None
    if any(by_reason.values()):
        summary["passedOver"] = [
            {"reason": reason, "message": _MESSAGES[reason], "count": len(paths), "paths": [*paths][:_MAX_LISTED]}
            for reason, paths in by_reason.items()
            if paths
        ]
    if selection.takes_usual and (warnings := loading_warnings(folder, dict.fromkeys([*selection, *read]))):
        summary["loadingWarnings"] = warnings[:_MAX_LISTED]
    return summary


def _unread(project: Project, selection: Selection, folder: RevisionFolder) -> Iterator[tuple[str, PassOverReason]]:
    for path in selection.candidates:
        if (reason := _reason(path)) and (real := folder.real(path)):
            yield real, reason
        elif reason == "not_selected" and path not in selection.linked:
            yield path, "outside_repository"
    for top in dict.fromkeys(place.partition("/")[0] for place in TOML_PROMPTS):
        yield from ((path, "not_markdown") for path in project.tree.paths.under(top) if lies_at(path, TOML_PROMPTS))


def _reason(path: str) -> PassOverReason | None:
    if is_usual_note(path):
        return "other_peoples" if is_other_peoples(path) else "not_selected"
    if is_other_peoples(path):
        return None
    if name_of(path) == "SKILL.md":
        return "not_loaded"
    if is_doc(path):
        return "doc"
    return "name_case" if proper_name(path) and purpose_of(path) == "instructions" else None


def _outside(
    read: Sequence[str], selection: Selection, folder: RevisionFolder, project: Project
) -> Iterator[tuple[str, PassOverReason]]:
    for link in selection.linked:
        if folder.resolve(link) not in project.tree.paths.folders:
            yield link, "outside_repository"
    for each in follow_imports(folder, [path for path in read if import_hops(path)], 1):
        target = each.written.target(each.importer)
        if leaves_project(target) and target.endswith(PROSE_EXTENSIONS) and not folder.real(target.lstrip("/")):
            yield target, "outside_repository"
