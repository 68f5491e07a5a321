"""What commands need of Stilltrue, whether it runs in this process or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar, TypeVarTuple

from stilltrue.artifact import Finding
from stilltrue.contract import Event, Job, JobRequest, Page, Project, SetAside, SnapshotReference
from stilltrue.errors import StilltrueError
from stilltrue.pinned import PinKey
from stilltrue.results import result_of

if TYPE_CHECKING:
    from analysis.inputs import Overlay
    from analysis.pinning import Repository
    from local.note_files import NoteFile
    from service.context import Context
    from stilltrue.client import Client

T = TypeVar("T")
Given = TypeVarTuple("Given")
OnEvent = Callable[[Event], None]

_ASKED_AT_ONCE = 8


class Service(ABC):
    """A use case that a server offers as it is goes through `call`. The rest differs between the two sides."""

    uploads: ClassVar[bool]

    @abstractmethod
    def call(
        self, here: Callable[["Context", *Given], T], there: Callable[["Client"], Callable[[*Given], T]], *given: *Given
    ) -> T:
        """`there` picks the client's method, so that only a command with a server loads the client."""

    @abstractmethod
    def list_projects(self, query: str | None, cursor: str | None) -> "Page[Project]": ...

    @abstractmethod
    def project_of(self, repository: "Repository") -> Project: ...

    def clones_of(self, project: Project) -> list[Path]:
        """Its git directories on this machine."""
        return []

    def shared_commit(self, repository: "Repository") -> str:
        """The newest ancestor of HEAD that the service can read. Whatever follows it is sent as an overlay."""
        return repository.head

    @abstractmethod
    def store_note(self, note: "NoteFile") -> SnapshotReference: ...

    @abstractmethod
    def store_overlay(self, overlay: "Overlay") -> str: ...

    @abstractmethod
    def run(self, request: JobRequest, folders: Sequence[Path | None], on_event: OnEvent) -> Job:
        """Returns once the job has ended. An interrupt cancels it. `folders` has the clone of each project."""

    @abstractmethod
    def run_again(self, job_id: str, *, only_failed: bool, on_event: OnEvent) -> Job: ...

    @abstractmethod
    def follow(self, job_id: str, after: int = 0) -> Iterator[Event]: ...

    @abstractmethod
    def download(self, job: Job) -> bytes: ...

    @abstractmethod
    def list_set_aside(self, artifact_id: str, pin: PinKey) -> SetAside: ...

    @abstractmethod
    def undismissed(self, alarms: Sequence[Finding]) -> list[Finding]:
        """Those of the alarms that the caller has not dismissed in the Inbox."""

    def all_projects(self, query: str | None = None) -> Iterator[Project]:
        page = self.list_projects(query, None)
        yield from page.items
        while page.next_cursor:
            page = self.list_projects(query, page.next_cursor)
            yield from page.items

    def ask_set_aside(self, job: Job, pins: Sequence[PinKey]) -> dict[PinKey, SetAside]:
        """Several at once, since each may take a fetch. One that has no answer does not cost the whole report."""

        def ask(pin: PinKey) -> SetAside:
            try:
                return self.list_set_aside(result_of(job).artifact_id, pin)
            except StilltrueError as error:
                return SetAside(problems=[error.message])

        with ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
            return dict(zip(pins, pool.map(ask, pins), strict=True))


@contextmanager
def cancelled_on_interrupt(cancel: Callable[[], Job]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(StilltrueError):  # it has just ended, or the server is away
            cancel()
        raise
