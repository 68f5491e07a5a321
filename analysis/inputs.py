"""What an analysis is given: pinned values, and the services that its host process lends it."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from typing import Literal, Protocol

from msgspec import Struct, field

from analysis.facts import FileFacts, PackedFacts
from analysis.kept import Shelf
from stilltrue.artifact import Evidence
from stilltrue.pinned import USUAL_LIMITS


class OverlayFile(Struct, frozen=True):
    """An uncommitted file. Where `content` is None, `skipped` says why it was not captured."""

    content: bytes | None
    symlink: bool = False
    skipped: str | None = None


class Overlay(Struct, frozen=True):
    """How a work tree differs from its commit."""

    digest: str
    files: dict[str, OverlayFile]
    deleted: tuple[str, ...] = ()


class PinnedProject(Struct, frozen=True):
    """`branches` maps each branch name to its tip; `note_globs` selects notes committed in the revision."""

    project_id: str
    repository_identity: str
    revision: str
    branches: dict[str, str] = {}
    overlay: Overlay | None = None
    note_globs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.repository_identity.removesuffix("/.git").removesuffix(".git").rpartition("/")[2]


class Passage(Struct, frozen=True, rename="camel"):
    """Lines of a note, both ends included, that are about these projects and no others."""

    line: int
    end_line: int
    project_ids: tuple[str, ...]


class Note(Struct, frozen=True, rename="camel"):
    """A snapshot under the name that it was granted by.

    It is unbound where `project_ids` is empty. `repository_path` is its place in the project that holds it, if one
    does, and `siblings` lists the names of the files beside it, for links between notes. A `discovered` note was
    found in an agent's own memory: nobody chose it for this job, so its unbound lines may be about any repository.
    """

    name: str
    digest: str
    content: bytes
    written_at: int | None = None
    project_ids: tuple[str, ...] = ()
    repository_path: str | None = None
    siblings: tuple[str, ...] | None = None
    passages: tuple[Passage, ...] = ()
    discovered: bool = False
    line_times: tuple[int, ...] = ()

    def may_be_about(self, project_id: str) -> bool:
        bound = (self.project_ids, *(passage.project_ids for passage in self.passages))
        return not self.project_ids or any(project_id in project_ids for project_ids in bound)

    def projects_at(self, line: int) -> tuple[str, ...] | None:
        """The projects that a line is about, or None where it is unbound."""
        for passage in self.passages:
            if passage.line <= line <= passage.end_line:
                return passage.project_ids
        return self.project_ids or None


class Limits(Struct, frozen=True, rename="camel"):
    """How many source files, and bytes of them, one project may contribute."""

    max_files: int = USUAL_LIMITS["maxFiles"]
    max_bytes: int = USUAL_LIMITS["maxBytes"]


class ProjectTask(Struct, frozen=True):
    """`notes` holds those that are bound, or have a passage bound, to this project or to none;
    `evidence`, the records that name it. With `since`, the findings that the change after that commit does not concern
    may be left out.
    """

    kind: Literal["check", "symbols"]
    project: PinnedProject
    notes: tuple[Note, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    limits: Limits = Limits()
    since: str | None = None


class Cache(Protocol):
    """May forget anything at any time. Each key names everything that its value depends on."""

    def get_many(self, keys: Collection[str]) -> dict[str, bytes]: ...

    def put_many(self, entries: Mapping[str, bytes]) -> None: ...


ParseOrder = tuple[str, bytes, bool]
"""A language, a file's content, and whether only its outline is wanted."""


class Parser(Protocol):
    def parse_many(self, sources: Sequence[ParseOrder]) -> Sequence[FileFacts | PackedFacts | str]:
        """For each, in order: its facts, or why there are none, such as `parser_deadline`."""

    def expect(self, languages: Sequence[str]) -> None:
        """It may get ready for them meanwhile, in this order. It does not wait."""


class Helper(Protocol):
    """A copy of this process on another core, with a cache and a parser of its own."""

    @property
    def is_running(self) -> bool:
        """Or has yielded what is yet to be collected."""

    def has_a_core(self) -> bool:
        """Whether one has been idle of late. A copy repeats some of the work, so it slows a busy machine down."""

    def start(self, work: Generator[bytes, None, None]) -> None:
        """Only a new copy runs `work`, and closes it when it is stopped."""

    def collect(self) -> list[bytes]:
        """What the work has yielded since the last call. It does not wait."""

    def stop(self) -> None: ...


class Services(Struct, frozen=True):
    """`progress` is told often how many more files were processed, and may raise to end the task.

    A `shelf` may serve one task after another.
    """

    cache: Cache
    parser: Parser
    progress: Callable[[int], None]
    shelf: Shelf = field(default_factory=Shelf)
    helper: Helper | None = None
