"""Find the native memory on this machine, given what its owner has said about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hosts.checkouts import find_checkout, repository_folder
from hosts.discovery import Discovery, discover
from hosts.files import is_folder, printable
from hosts.machine import Machine
from hosts.registry import host_named
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings


@dataclass(frozen=True)
class Selection:
    """With `folders` or a `project_id`, only those projects' memory and personal memory; otherwise everything.

    Only a local caller may give `folders` or `homes`.
    """

    hosts: Sequence[str] = ()
    folders: Sequence[Path] = ()
    project_id: str | None = None
    homes: Mapping[str, Path] = field(default_factory=dict)


EVERYTHING = Selection()


@dataclass(frozen=True)
class Choices:
    """The sources that are allowed, the project of each that was bound, folders to look in, and projects' clones."""

    allowed: Collection[str]
    bindings: Mapping[str, str]
    remembered: Sequence[str]
    git_dirs: Mapping[str, Sequence[str]]

    def project_folders(self) -> dict[str, list[Path]]:
        """The clones of each registered project that are still on this machine."""
        folders = {
            project_id: [repository_folder(Path(git_dir)) for git_dir in paths if is_folder(git_dir)]
            for project_id, paths in self.git_dirs.items()
        }
        return {project_id: paths for project_id, paths in folders.items() if paths}

    def folders_of(self, project_id: str) -> list[Path]:
        if folders := self.project_folders().get(project_id):
            return folders
        raise StilltrueError("unknown_project", "No project with that id has a folder on this machine.", status=404)


def look(
    choices: Choices, selection: Selection, settings: Settings, *, from_here: bool = True
) -> tuple[Discovery, list[str]]:
    """With the folders to remember: an id that was shown must work later from anywhere, and some sources can only be
    found from their project.
    """
    projects = choices.project_folders()
    wanted = [_existing(folder) for folder in selection.folders]
    if selection.project_id is not None:
        wanted += choices.folders_of(selection.project_id)
    known = [*(folder for folders in projects.values() for folder in folders), *map(Path, choices.remembered)]
    if from_here:
        known.append(Path.cwd())
    homes = {**settings.host_homes, **selection.homes}
    machine = Machine(
        homes={host_named(name).name: home for name, home in homes.items()},
        checkouts=[find_checkout(folder) for folder in dict.fromkeys(wanted or known) if is_folder(folder)],
        focused=bool(wanted),
    )
    bound = {source_id: projects[project] for source_id, project in choices.bindings.items() if project in projects}
    discovery = discover(machine, selection.hosts, allowed=choices.allowed, bound=bound)
    for source in discovery.sources:
        if source["sourceId"] in bound:
            source["projectId"] = choices.bindings[source["sourceId"]]
    shown = {checkout.folder for found in discovery.found for checkout in found.store.about.checkouts}
    new = [str(folder) for folder in shown if folder in (wanted or known) and str(folder) not in choices.remembered]
    return discovery, [path for path in new if printable(path) == path]


def _existing(folder: Path) -> Path:
    if not is_folder(folder):
        raise StilltrueError("not_a_folder", f"{printable(folder)} is not a folder.")
    return folder.resolve() if ".." in folder.parts else folder.absolute()
