"""What this machine's files say about a check. Each is read once, and may be read before the store is open."""

from collections.abc import Mapping, Sequence
from functools import cache

import msgspec

from analysis.inputs import Overlay
from local.note_files import NoteFiles, read_notes
from local.sites import Site, from_here, locate
from local.worktree import capture_overlay, ignored_notes
from stilltrue.notes import USUAL_NOTES


class Survey:
    """With no `named_notes`, a check is of the committed ones. `limits` go by their names in JobLimits."""

    def __init__(self, kind: str, named_notes: Sequence[str], limits: Mapping[str, int]) -> None:
        self._takes_committed_notes = kind == "check" and not named_notes
        self._named_notes = tuple(named_notes)
        self._limits = limits
        self.site_of = cache(locate)
        self._capture_overlay = cache(capture_overlay)
        self._ignored_notes = cache(ignored_notes)
        self._read_notes = cache(read_notes)

    def note_globs(self, site: Site) -> tuple[str, ...]:
        return (*USUAL_NOTES, *site.settings.notes) if self._takes_committed_notes else ()

    def overlay(self, site: Site, base: str) -> Overlay | None:
        """How a work tree differs from the commit `base`."""
        if site.repository is None or site.revision is not None:
            return None
        return self._capture_overlay(site.repository._replace(head=base), self.note_globs(site))

    def notes(self, sites: Sequence[Site], *, with_ignored: bool = True) -> NoteFiles:
        """Those that were named, or else those that git ignores."""
        ignored = tuple(path for site in sites if with_ignored for path in self._ignored_in(site))
        return self._read_notes(self._named_notes or ignored, tuple(site.work_tree for site in sites if site.work_tree))

    def _ignored_in(self, site: Site) -> list[str]:
        tree, globs = site.work_tree, self.note_globs(site)
        if not (site.repository and tree and site.revision is None and globs):
            return []
        names = self._ignored_notes(site.repository, globs)
        return [from_here(tree / name) for name in names if site.file_on_disk(name) == tree / name]

    def limits(self, only_project: Site | None) -> dict[str, int]:
        """Limits hold for a whole job, so a project's settings give them only when it is checked alone."""
        own = msgspec.structs.asdict(only_project.settings.limits) if only_project else {}
        return {name: value for name, value in own.items() if value is not None} | dict(self._limits)
