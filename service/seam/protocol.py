"""What commands need of Stilltrue, whether it runs in this process or on a server."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from stilltrue.contract import (
    MAX_PAGE,
    Event,
    Job,
    JobKind,
    JobRequest,
    JobState,
    Page,
    Project,
    SetAside,
    SnapshotReference,
)
from stilltrue.errors import StilltrueError
from stilltrue.results import result_of

if TYPE_CHECKING:
    from analysis.inputs import Overlay
    from analysis.pinning import Repository
    from local.note_files import NoteFile
    from reports.report import PinKey
    from stilltrue.artifact import Finding

OnEvent = Callable[[Event], None]

_ASKED_AT_ONCE = 8


class Service(Protocol):
    uploads: ClassVar[bool]

    def add_project(self, url: str, /, *, recheck: list[str] | None = None) -> Project: ...

    def list_projects(
        self, *, query: str | None = None, cursor: str | None = None, limit: int = 50
    ) -> "Page[Project]": ...

    def remove_project(self, project_id: str) -> None: ...

    def project_of(self, repository: "Repository") -> Project: ...

    def clones_of(self, project: Project) -> list[Path]:
        """Its git directories on this machine."""

    def shared_commit(self, repository: "Repository") -> str:
        """The newest ancestor of HEAD that the service can read. Whatever follows it is sent as an overlay."""

    def store_note(self, note: "NoteFile") -> SnapshotReference: ...

    def store_overlay(self, overlay: "Overlay") -> str: ...

    def run(self, request: JobRequest, folders: Sequence[Path | None], on_event: OnEvent) -> Job:
        """Returns once the job has ended. An interrupt cancels it. `folders` has the clone of each project."""

    def run_again(self, job_id: str, *, only_failed: bool, on_event: OnEvent) -> Job: ...

    def get_job(self, job_id: str) -> Job: ...

    def list_jobs(
        self,
        *,
        state: JobState | None = None,
        kind: JobKind | None = None,
        project_id: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> "Page[Job]": ...

    def follow(self, job_id: str, after: int = 0) -> Iterator[Event]: ...

    def cancel(self, job_id: str) -> Job: ...

    def download(self, job: Job) -> bytes: ...

    def list_set_aside(
        self, artifact_id: str, project_id: str, *, revision: str | None = None, working_tree_digest: str | None = None
    ) -> SetAside: ...

    def undismissed(self, alarms: Sequence["Finding"]) -> list["Finding"]:
        """Those of the alarms that the caller has not dismissed in the Inbox."""


@contextmanager
def cancelled_on_interrupt(service: Service, job_id: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(StilltrueError):  # it has just ended, or the server is away
            service.cancel(job_id)
        raise


def all_projects(service: Service, query: str | None = None) -> Iterator[Project]:
    cursor = None
    while True:
        page = service.list_projects(query=query, cursor=cursor, limit=MAX_PAGE)
        yield from page.items
        if not (cursor := page.next_cursor):
            return


def ask_set_aside(service: Service, job: Job, pins: Sequence["PinKey"]) -> dict["PinKey", SetAside]:
    """Several at once, since each may take a fetch. One that cannot be answered does not cost the whole report."""
    from concurrent.futures import ThreadPoolExecutor

    artifact_id = result_of(job).artifact_id

    def ask(pin: "PinKey") -> SetAside:
        try:
            return service.list_set_aside(artifact_id, pin[0], revision=pin[1], working_tree_digest=pin[2])
        except StilltrueError as error:
            return SetAside(problems=[error.message])

    with ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
        return dict(zip(pins, pool.map(ask, pins), strict=True))
