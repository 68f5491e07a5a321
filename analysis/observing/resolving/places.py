"""A path in a note, and what it was found to mean."""

import re

from msgspec import Struct

from analysis.observing.following.files import Fate, follow_path
from analysis.observing.resolving.locate import Located
from analysis.reading.blocks import CODE, Mention
from analysis.repository.project import Project

_LABEL = re.compile(rf"[\s|\[\]x\W]*(?:[^:—|{CODE}]{{0,60}}[:—(|]|[^\w{CODE}]*)[\s(]*")


class Place(Struct, eq=False, dict=True):
    """A path as `written`, after shorthand, and what it was found to mean.

    `within` is the folder that the note puts it in for certain, if any.
    """

    project: Project
    mention: Mention
    written: str
    located: Located
    within: str | None = None
    is_module: bool = False

    @property
    def fate(self) -> Fate | None:
        return follow_path(self.project, self.located.formerly) if self.located.formerly else None

    @property
    def is_folder(self) -> bool:
        if not self.located:
            return self.mention.text.endswith("/")
        index = self.project.tree.paths if self.located.today else self.project.history.paths
        return self.located.paths[0] in index.folders

    @property
    def leads(self) -> bool:
        """Whether the block is about it: nothing but a label stands before it."""
        block = self.mention.block
        if block.kind in ("heading", "tree", "row"):
            return True
        return self.mention.outer[0] < 120 and bool(_LABEL.fullmatch(block.prose, 0, self.mention.outer[0]))
