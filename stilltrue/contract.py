"""The JSON that crosses every door: camelCase, with unknown fields refused."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from stilltrue.artifact import ClaimKind, Evidence, Failure, Finding, ProjectSummary, Severity, Verdict
from stilltrue.notes import MAX_NOTE_BYTES
from stilltrue.pinned import HIGHEST_LIMITS, USUAL_LIMITS

MAX_PROJECTS = 1000
MAX_PAGE = 1000

T = TypeVar("T")

# PostgreSQL cannot store a NUL, and git cannot be passed one.
Name = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Key = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=r"^[^\x00]*$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

# An optional field that is left out, rather than null, when it has no value.
Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]

Role = Literal["operator", "member", "reviewer"]
JobKind = Literal["check", "symbols"]
JobState = Literal["queued", "running", "succeeded", "partial", "failed", "cancelled"]
TaskState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Facet = Literal["verdict", "severity", "project", "note", "since", "kind"]

FINISHED_STATES: frozenset[JobState] = frozenset({"succeeded", "partial", "failed", "cancelled"})


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        defer_build=True,
    )

    def to_wire(self) -> dict[str, Any]:
        """As JSON values. An optional field that has no value is left out."""
        return self.model_dump(mode="json", exclude_none=True)


class Page(Model, Generic[T]):
    """Pass `nextCursor` back as `cursor`; the last page has none."""

    version: Literal[1] = 1
    items: list[T]
    next_cursor: str | None = None


class Problem(Model):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    retryable: bool = False


class Workspace(Model):
    workspace_id: str
    name: str
    role: Role


class Identity(Model):
    """Who is calling, in which workspace, and which others they belong to."""

    version: Literal[1] = 1
    user_id: str
    name: str
    workspace_id: str
    role: Role
    workspaces: list[Workspace]


class ProjectRegistration(Model):
    """With `recheck`, the notes that those globs select are checked whenever the default branch moves."""

    version: Literal[1] = 1
    url: Name = Field(max_length=600)
    recheck: list[Name] | None = Field(default=None, max_length=200)


class ProjectRegistrations(Model):
    version: Literal[1] = 1
    projects: list[ProjectRegistration] = Field(min_length=1, max_length=MAX_PROJECTS)


class Project(Model):
    version: Literal[1] = 1
    project_id: str
    repository_identity: str
    name: str
    url: str | None = None
    recheck: list[str] | None = None
    created_at: datetime


class Branches(Model):
    """`head` is the commit of the default branch, or of the one that is checked out."""

    version: Literal[1] = 1
    head: str | None = None
    branches: dict[str, str]


class Run(Model):
    """One project's verdicts in one finished check."""

    job_id: str
    artifact_id: str
    revision: str
    created_at: datetime
    verdicts: dict[Verdict, int]


class SnapshotUpload(Model):
    """Artifacts made from a snapshot stay its owner's, unless it is `shared` with the workspace."""

    version: Literal[1] = 1
    name: Name
    content: str
    written_at: AwareDatetime | None = None
    shared: bool = False


class Passage(Model):
    """Lines of a note, from 1 and inclusive, that are about these projects; with none, about one outside the job."""

    line: int = Field(ge=1, le=MAX_NOTE_BYTES)
    end_line: int = Field(ge=1, le=MAX_NOTE_BYTES + 1)
    project_ids: list[Key] = Field(max_length=MAX_PROJECTS)


class SnapshotReference(Model):
    """`projectIds` binds the note; `repositoryPath` is its place in that project, `siblings` the files beside it.

    `discovered` marks an agent's own memory, which where it is unbound may be about a repository outside the job.
    The server sets it on what it read from a host itself.
    """

    digest: Digest
    document_id: Key
    source_id: Key
    project_ids: Omissible[list[Key]] = Field(default=None, max_length=MAX_PROJECTS)
    repository_path: Omissible[Name] = None
    siblings: Omissible[list[Name]] = Field(default=None, max_length=100_000)
    passages: Omissible[list[Passage]] = Field(default=None, max_length=10_000)
    discovered: Omissible[bool] = None


class Snapshot(Model):
    """A snapshot as its grant describes it."""

    digest: str
    document_id: str
    source_id: str
    name: str
    host: str | None = None
    scope: str | None = None
    byte_size: int
    shared: bool
    written_at: datetime | None = None
    created_at: datetime


class NoteText(Model):
    version: Literal[1] = 1
    digest: str
    name: str
    content: str


class OverlayEntry(Model):
    """`content` is in base64. Where it is null, `skipped` says why the file was not captured."""

    content: str | None = None
    symlink: bool = False
    skipped: Key | None = None


class OverlayUpload(Model):
    """`files` is keyed by path."""

    version: Literal[1] = 1
    files: dict[str, OverlayEntry] = {}
    deleted: list[Name] = []


class StoredOverlay(Model):
    version: Literal[1] = 1
    working_tree_digest: str


class ProjectReference(Model):
    """`notes` holds globs for notes that are committed in the revision."""

    project_id: Key
    repository_identity: Name | None = None
    revision: Name = "HEAD"
    working_tree_digest: Digest | None = None
    notes: list[Name] = Field(default=[], max_length=10_000)


class JobLimits(Model):
    """`maxFiles` and `maxBytes` hold for each project; `timeoutMs` for the job, from when it starts to run."""

    max_files: int = Field(default=USUAL_LIMITS["maxFiles"], ge=1, le=HIGHEST_LIMITS["maxFiles"], strict=True)
    max_bytes: int = Field(default=USUAL_LIMITS["maxBytes"], ge=1, le=HIGHEST_LIMITS["maxBytes"], strict=True)
    timeout_ms: int = Field(default=USUAL_LIMITS["timeoutMs"], ge=1, le=HIGHEST_LIMITS["timeoutMs"], strict=True)


class JobRequest(Model):
    version: Literal[1] = 1
    kind: JobKind = "check"
    projects: list[ProjectReference] = Field(min_length=1, max_length=MAX_PROJECTS)
    snapshots: list[SnapshotReference] = Field(default=[], max_length=10_000)
    evidence: list[Evidence] = Field(default=[], max_length=10_000)
    limits: JobLimits = Field(default_factory=JobLimits)


class Rerun(Model):
    """`failed` analyses only the projects that failed, and takes over the others' results."""

    version: Literal[1] = 1
    projects: Literal["all", "failed"] = "all"


class Progress(Model):
    completed_projects: int
    total_projects: int
    processed_files: int


class Result(Model):
    artifact_id: str
    digest: str


class Job(Model):
    """A `personal` job names an overlay, or a snapshot that is not shared. Its input and artifact are its owner's."""

    version: Literal[1] = 1
    job_id: str
    kind: JobKind
    owner_id: str
    personal: bool
    input_digest: str
    state: JobState
    sequence: int
    created_at: datetime
    updated_at: datetime
    progress: Progress
    failures: list[Failure]
    result: Omissible[Result] = None


class ProjectProgress(Model):
    """`position` is its place among the job's projects, since a job may name one project at several revisions."""

    position: int
    project_id: str
    revision: str
    state: TaskState
    attempt: int
    processed_files: int


class JobProjects(Model):
    version: Literal[1] = 1
    projects: list[ProjectProgress]


class Event(Model):
    """`project` is set where one project's progress caused the event."""

    sequence: int
    state: JobState
    at: datetime
    progress: Progress
    project: Omissible[ProjectProgress] = None
    result: Omissible[Result] = None


class Events(Model):
    version: Literal[1] = 1
    events: list[Event]


class FindingFilter(Model):
    """A finding must match one value of each list that is not empty."""

    verdict: list[Verdict] = []
    severity: list[Severity] = []
    project: list[str] = []
    note: list[str] = []
    since: list[str] = []
    kind: list[ClaimKind] = []


class FindingPage(Model):
    """`counts` gives, for each facet that was asked for, how many of the `total` matches have each value."""

    version: Literal[1] = 1
    findings: list[Finding]
    total: int
    counts: dict[Facet, dict[str, int]]
    next_cursor: str | None = None


class Outline(Model):
    """An artifact without its input and its findings or symbols."""

    version: Literal[1] = 1
    input_digest: str
    analyser: dict[str, Any]
    state: Literal["succeeded", "partial"]
    projects: list[ProjectSummary]
    failures: list[Failure]


class SetAside(Model):
    """The ids of the findings that one project's own files set aside. `problems` says what could not be applied."""

    version: Literal[1] = 1
    dismissed: list[str] = []
    baselined: list[str] = []
    problems: list[str] = []


class Change(Model):
    """A side is null where its artifact has no such claim."""

    before: Finding | None
    after: Finding | None


class Comparison(Model):
    """`unknown` holds alarms that went quiet only because the later check could not decide them."""

    version: Literal[1] = 1
    new: list[Change]
    changed: list[Change]
    resolved: list[Change]
    unknown: list[Change]
    unchanged: int


class SourceExcerpt(Model):
    """Whole lines around a range, from `startLine` on. The three texts join up; `match` is the range itself."""

    version: Literal[1] = 1
    path: str
    revision: str
    language: str | None = None
    start_line: int
    before: str
    match: str
    after: str
