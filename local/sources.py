"""Find the native memory on this machine, given what its owner has said about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hosts.checkouts import Checkout, find_checkout, repository_folder
from hosts.discovery import Discovery, FoundSource, discover
from hosts.files import is_folder, printable
from hosts.machine import Machine
from hosts.registry import HOSTS, host_named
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
    """The sources that are allowed, the project of each that was bound, folders to look in, and projects' clones.

    `unregistered` holds the clones that are known only by their remotes.
    """

    allowed: Collection[str]
    bindings: Mapping[str, str]
    remembered: Sequence[str]
    git_dirs: Mapping[str, Sequence[str]]
    unregistered: Mapping[str, Sequence[Path]] = field(default_factory=dict)

    def project_folders(self) -> dict[str, list[Path]]:
        """The clones of each registered project that are still on this machine."""
        folders = {
            project_id: [repository_folder(Path(git_dir)) for git_dir in paths if is_folder(git_dir)]
            for project_id, paths in self.git_dirs.items()
        }
        for project_id, paths in self.unregistered.items():
            folders.setdefault(project_id, []).extend(paths)
        return {project_id: paths for project_id, paths in folders.items() if paths}

    def projects_of(self, found: FoundSource) -> list[str]:
        """The registered projects that a source is about."""
        if by_hand := self.bindings.get(found.source["sourceId"]):
            return [by_hand]
        about = found.store.about
        clones = (clone for own in about.checkouts for clone in self._clones.get(own.main, ()))
        return sorted({project_id for project_id, checkout in clones if about.includes(checkout)})

    def concerns(self, found: FoundSource, project_ids: Collection[str]) -> bool:
        return found.source["binding"] == "global" or any(each in project_ids for each in self.projects_of(found))

    @cached_property
    def _clones(self) -> dict[Path, list[tuple[str, Checkout]]]:
        clones: dict[Path, list[tuple[str, Checkout]]] = {}
        for project_id, folders in self.project_folders().items():
            for checkout in map(find_checkout, folders):
                clones.setdefault(checkout.main, []).append((project_id, checkout))
        return clones


def look(
    choices: Choices, selection: Selection, settings: Settings, *, from_here: bool = True
) -> tuple[Discovery, list[str]]:
    """With the folders to remember: an id that was shown must work later from anywhere, and some sources can only be
    found from their project.
    """
    projects = choices.project_folders()
    wanted = [_existing(folder) for folder in selection.folders]
    if selection.project_id is not None:
        wanted += projects.get(selection.project_id, ())
    known = [*(folder for folders in projects.values() for folder in folders), *map(Path, choices.remembered)]
    if from_here:
        known.append(Path.cwd())
    wanted += _launch_folders(known, wanted)
    homes = {**settings.host_homes, **selection.homes}
    machine = Machine(
        homes={host_named(name).name: home for name, home in homes.items()},
        checkouts=[find_checkout(folder) for folder in dict.fromkeys(wanted or known) if is_folder(folder)],
        focused=bool(wanted),
    )
    bound = {source_id: projects.get(project, []) for source_id, project in choices.bindings.items()}
    discovery = discover(machine, selection.hosts, allowed=choices.allowed, bound=bound)
    if selection.project_id is not None and not wanted:
        discovery.found[:] = [found for found in discovery.found if choices.concerns(found, [selection.project_id])]
    for source in discovery.sources:
        if source["sourceId"] in bound and source["binding"] == "project":
            source["projectId"] = choices.bindings[source["sourceId"]]
    shown = {checkout.folder for found in discovery.found for checkout in found.store.about.checkouts}
    new = [str(folder) for folder in shown if folder in (wanted or known) and str(folder) not in choices.remembered]
    return discovery, [path for path in new if printable(path) == path]


def _launch_folders(known: Sequence[Path], wanted: Sequence[Path]) -> list[Path]:
    """Subfolders of the wanted checkouts with settings of their own, which may move the memory of an agent there."""
    roots = {find_checkout(folder).root for folder in wanted}
    below = (folder for folder in known if not roots.isdisjoint(folder.parents))
    with_settings = (folder for folder in below if any(is_folder(folder / f".{host.name}") for host in HOSTS))
    return [folder for folder in with_settings if find_checkout(folder).root in roots]


def _existing(folder: Path) -> Path:
    if not is_folder(folder):
        raise StilltrueError("not_a_folder", f"{printable(folder)} is not a folder.")
    return folder.resolve() if ".." in folder.parts else folder.absolute()
