"""The notes of a work tree that git ignores, as it does CLAUDE.local.md. No overlay holds them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.notes.hooks import names_a_script
from analysis.pinning import Repository
from analysis.repository.tree import path_patterns
from hosts.work_tree import WorkTreeFolder
from local.sites import Site, from_here
from stilltrue.conventions import CLAUDE, LOCAL_SETTINGS
from stilltrue.git import run_git
from stilltrue.globs import lies_at
from stilltrue.imports import PROSE_EXTENSIONS, follow_imports, import_hops
from stilltrue.notes import USUAL_NOTES, is_usual_note, may_hold_notes

TOP_NOTES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md")


def ignored_files(site: Site, note_globs: Sequence[str]) -> list[str]:
    """By names to open them with. A link is left out: its target is read if that is a note."""
    tree = site.work_tree
    if site.repository is None or tree is None:
        return []
    names = ignored_notes(site.repository, note_globs)
    return [from_here(tree / name) for name in names if site.file_on_disk(name) == tree / name]


def ignored_notes(repository: Repository, note_globs: Sequence[str]) -> list[str]:
    """Only in the usual places, or imported from there: a repository's patterns must not reach, say, `.env`."""
    root = repository.work_tree
    if root is None or tuple(note_globs[: len(USUAL_NOTES)]) != USUAL_NOTES:
        return []
    options = (f"--git-dir={repository.git_dir}", f"--work-tree={root}")
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = os.fsdecode(run_git(*options, *listing, cwd=root, user_config=True).stdout).split("\0")[:-1]
    if not ignored:
        return []
    paths = [path for entry in ignored for path in _files_in(entry, root)]
    folder, folders = WorkTreeFolder(root), tuple(entry for entry in ignored if entry.endswith("/"))
    notes = [path for path in paths if is_usual_note(path) or _has_local_hooks(path, folder)]
    importers = filter(None, map(folder.real, (*TOP_NOTES, *filter(import_hops, notes))))
    imported = (each.real for each in follow_imports(folder, importers, CLAUDE.import_hops) if each.real)
    notes += [
        path for path in imported if path.endswith(PROSE_EXTENSIONS) and (path in ignored or path.startswith(folders))
    ]
    if not notes:
        return []
    from analysis.notes.selection import is_other_peoples  # it loads much of the analysis, and few checks get here

    added = note_globs[len(USUAL_NOTES) :]
    patterns = path_patterns(added) if added else None
    wanted = (path for path in notes if not (patterns and patterns.check_file(path).include is False))
    return sorted({path for path in wanted if not is_other_peoples(path)})


def _has_local_hooks(path: str, folder: WorkTreeFolder) -> bool:
    is_settings = lies_at(path, LOCAL_SETTINGS) and folder.real(path) == path
    return is_settings and names_a_script(folder.read(path).decode(errors="replace"))


def _files_in(entry: str, root: Path) -> Iterator[str]:
    """Git names an ignored folder and none of its files. Only a host's own folders are entered."""
    if not entry.endswith("/"):
        yield entry
    elif _may_lead_to_notes(entry[:-1]):
        for parent, subfolders, names in os.walk(root / entry):
            inside = Path(parent).relative_to(root).as_posix()
            subfolders[:] = [name for name in subfolders if _may_lead_to_notes(f"{inside}/{name}")]
            yield from (f"{inside}/{name}" for name in names)


def _may_lead_to_notes(folder: str) -> bool:
    return may_hold_notes(folder) and not folder.endswith(("/node_modules", "/.git", "/.venv"))
