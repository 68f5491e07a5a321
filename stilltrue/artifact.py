"""The shape of an artifact, as plain JSON values."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Verdict = Literal["holds", "moved", "renamed", "changed", "gone", "never_existed", "other_branch", "unchecked"]
Severity = Literal["error", "warning", "none"]
ClaimKind = Literal[
    "path", "symbol", "line", "signature", "value", "dependency", "script", "environment", "absence",
    "link", "evidence", "quote", "count", "route",
]  # fmt: skip

QUIET_VERDICTS: frozenset[Verdict] = frozenset({"holds", "unchecked"})
SEVERITY_RANKS: dict[Severity, int] = {"none": 0, "warning": 1, "error": 2}


class ParserIdentity(TypedDict):
    name: str
    version: str


class Range(TypedDict):
    """`endByte` is exclusive. Lines count from 1 and include the last."""

    startByte: int
    endByte: int
    startLine: NotRequired[int]
    endLine: NotRequired[int]


class Evidence(TypedDict):
    """A range of a real syntax tree at a pinned revision."""

    projectId: str
    revision: str
    workingTreeDigest: NotRequired[str]
    path: str
    contentDigest: str
    language: str
    parser: ParserIdentity
    symbol: NotRequired[str]
    kind: NotRequired[str]
    range: Range


class Location(TypedDict):
    """A fact from the file tree or a text match, which no parser vouches for."""

    path: str
    line: NotRequired[int]


class Claim(TypedDict):
    """`text` stands at `column` of `line`; both count from 1, in characters, after any byte-order mark."""

    snapshotDigest: str
    note: str
    line: int
    column: int
    kind: ClaimKind
    text: str
    subject: NotRequired[str]
    stated: NotRequired[str]


class FormerLocation(TypedDict):
    """The file that a claim was last true of, where no definition can stand for it."""

    path: str
    revision: str


class Cause(TypedDict):
    """The commit in `since`, described."""

    subject: str
    committedAt: str


class Explanation(TypedDict):
    """How a verdict was reached: what was read, what git showed, and the named `rule` that decided, `because` of what.

    `signs` are those found around the mention, `scope` is where the note puts the thing, and `writtenAt` dates its
    line. `observed` is the verdict by git alone, which showed `then` at that date and shows `today` at the revision.
    `weights` has the points of all that spoke for an alarm or against it.
    """

    rule: str
    observed: Verdict
    because: NotRequired[str]
    signs: NotRequired[list[str]]
    weights: NotRequired[dict[str, int]]
    scope: NotRequired[str]
    writtenAt: NotRequired[str]
    then: NotRequired[str]
    today: NotRequired[str]


class Finding(TypedDict):
    """A claim's verdict in one project at one revision.

    `id` survives new revisions and edits elsewhere in the note. `basis` changes when the grounds of the verdict do.
    `replacement` is what to write in place of `claim.text`, and is given only where that is unambiguous.
    """

    id: str
    projectId: str
    revision: str
    workingTreeDigest: NotRequired[str]
    verdict: Verdict
    severity: Severity
    claim: Claim
    message: str
    reason: NotRequired[str]
    now: str | None
    nowProjectId: NotRequired[str]
    splitInto: NotRequired[list[str]]
    branch: NotRequired[str]
    since: str | None
    cause: NotRequired[Cause]
    replacement: NotRequired[str]
    basis: str
    evidence: list[Evidence]
    formerEvidence: NotRequired[list[Evidence]]
    formerLocation: NotRequired[FormerLocation]
    locations: NotRequired[list[Location]]
    explanation: NotRequired[Explanation]


GapExtent = Literal["claim", "note", "history", "project"]


class Skipped(TypedDict):
    """`hides` says how much the gap kept from being checked. Where it is missing, assume that it was much."""

    path: str
    reason: str
    hides: NotRequired[GapExtent]


class Coverage(TypedDict):
    """`skipped` names what could have changed the result; `unsupported` counts all such files by extension."""

    state: Literal["available", "partial", "unavailable"]
    files: int
    unsupported: dict[str, int]
    skipped: list[Skipped]


class NoteRead(TypedDict):
    """A note that was checked. `path` is set where it is a file of the project."""

    note: str
    snapshotDigest: str
    path: NotRequired[str]


PassOverReason = Literal[
    "not_selected", "doc", "other_peoples", "not_loaded", "name_case", "not_markdown", "outside_repository",
]  # fmt: skip


class PassedOver(TypedDict):
    """Notes that were found and, for one reason, not read. `paths` are the first of the `count`.

    Unlike what is skipped, they leave a result whole. `message` says the reason, and what to do, to a person.
    """

    reason: PassOverReason
    message: str
    count: int
    paths: list[str]


class LoadingWarning(TypedDict):
    """A note that `host` will not load, or not all of."""

    path: str
    host: str
    reason: Literal["shadowed", "cut_off", "name_case", "import_too_deep", "import_misspelt"]
    message: str


class NamedProject(TypedDict):
    projectId: str
    repositoryIdentity: str


class ProjectSummary(NamedProject):
    revision: str
    workingTreeDigest: NotRequired[str]
    notes: list[NoteRead]
    passedOver: NotRequired[list[PassedOver]]
    loadingWarnings: NotRequired[list[LoadingWarning]]
    coverage: Coverage


class Failure(TypedDict):
    projectId: str
    code: str
    retryable: bool
    message: str


class Artifact(TypedDict):
    """A `check` has `findings`; a `symbols` job has `symbols`."""

    version: Literal[1]
    inputDigest: str
    input: dict[str, Any]
    analyser: dict[str, Any]
    state: Literal["succeeded", "partial"]
    projects: list[ProjectSummary]
    failures: list[Failure]
    findings: NotRequired[list[Finding]]
    symbols: NotRequired[list[Evidence]]
