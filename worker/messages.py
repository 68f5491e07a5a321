"""What a parent asks of an analyst, and what it hears back."""

from typing import Self, TypeVar

from msgspec import Raw, Struct, msgpack
from msgspec.structs import replace

from analysis.inputs import Overlay, ProjectTask
from stilltrue.artifact import Evidence, Failure
from stilltrue.pinned import JobInput, Origin
from stilltrue.settings import Settings
from worker.access import Access
from worker.cache import cache_file

T = TypeVar("T")

# A folder's name need not be UTF-8, so paths travel as bytes.


class Resources(Struct, frozen=True):
    """What the analyst may use."""

    cache_file: bytes
    cache_bytes: int
    access: Access
    cores: int
    parse_seconds: float
    parser_bytes: int
    may_write_cache: bool = True
    has_spare_core: bool = False

    @classmethod
    def of(cls, settings: Settings, workspace_id: str) -> Self:
        return cls(
            bytes(cache_file(settings.cache_dir.absolute(), workspace_id)),
            settings.cache_bytes,
            Access.of(settings, workspace_id),
            settings.cores,
            settings.parse_seconds,
            settings.parser_bytes,
        )

    def shared_by(self, tasks: int) -> Self:
        """Without this, parsers would number the square of the cores. Two keep a long task from ending on one core."""
        return replace(self, cores=min(self.cores, max(2, self.cores // tasks)), has_spare_core=self.cores >= 2 * tasks)


class Analyse(Struct, tag=True):
    """Answered with the project's result, as bytes. `overlays` holds those that the task's evidence came from."""

    task: ProjectTask
    origin: Origin
    overlays: dict[str, Overlay] = {}


class Merge(Struct, tag=True):
    """Answered with a packed artifact. The result of each project that did not fail follows as an attachment.

    A repository that cannot be fetched within `fetch_seconds` is skipped; with `will_retry`, a failure that may pass
    is raised instead.
    """

    job: JobInput
    failures: list[Failure | None]
    fetch_seconds: float
    will_retry: bool


class Verify(Struct, tag=True):
    """Answered with, for each record, why it is not genuine, or None.

    A record whose commit cannot be fetched within `fetch_seconds` meets no objection.
    """

    records: list[tuple[Evidence, Origin]]
    overlays: dict[str, Overlay]
    fetch_seconds: float


class Descendants(Struct, tag=True):
    """Answered with those of `commits` that contain `revision`."""

    origin: Origin
    revision: str
    commits: list[str]


class Prefetch(Struct, tag=True):
    url: str
    commits: list[str]


Request = Analyse | Merge | Verify | Descendants | Prefetch


class Progress(Struct, tag=True):
    processed_files: int


class Fetching(Struct, tag=True):
    """The analyst waits for this remote. With None it has stopped, and now waits for any message to go on."""

    url: str | None


class Answer(Struct, tag=True):
    """`is_spent` asks the parent to replace the analyst, whose memory has grown."""

    value: Raw
    processed_files: int
    cache_hits: int
    cache_misses: int
    is_spent: bool

    def decode(self, expected: type[T]) -> T:
        return msgpack.decode(self.value, type=expected)


class Refusal(Struct, tag=True):
    """`trace` names the lines that an unexpected exception passed through, without its text, which may quote a note."""

    code: str
    message: str
    retryable: bool
    trace: str = ""


Reply = Progress | Fetching | Answer | Refusal
