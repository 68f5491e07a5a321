"""Wire models of reviewed memory: items, their history, import, search and erasure."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from stilltrue.artifact import Evidence, Verdict
from stilltrue.contract import Model

MAX_TEXT_LENGTH = 32_000
MAX_IMPORT_LENGTH = 64 << 20

Category = Literal["user", "project", "feedback", "reference"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
# Personal items are their user's alone. The workspace sees project and shared ones; operators control the shared ones.
Owner = Literal["personal", "project", "shared"]
AddedBy = Literal["user", "ai"]
ItemState = Literal["kept", "proposed", "deleted"]
ItemAction = Literal["added", "accepted", "proposed", "saved", "edited", "moved", "imported", "deleted", "restored"]
SearchMode = Literal["literal", "semantic"]
Resolution = Literal["keep_both", "overwrite", "skip"]


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _with_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


Label = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
Prose = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_storable)]
ItemText = Annotated[Prose, AfterValidator(_with_unix_newlines)]
Query = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Counter = Annotated[int, Field(ge=0, lt=2**31)]


class Versioned(Model):
    version: Literal[1] = 1


class Provenance(Model):
    """Where an accepted item came from."""

    host: str | None = None
    document_id: str | None = None
    note: str
    line: int
    digest: str
    job_id: str


class CheckedClaim(Model):
    text: str
    verdict: Verdict
    message: str
    now: str | None = None
    since: str | None = None
    subject: str | None = None
    stated: str | None = None


class Truth(Model):
    """The latest verdict on some memory: the worst of its claims, at `revision`. `reason` explains `unchecked`.

    With `workingTreeDigest`, it is about uncommitted edits. `jobId` is null where no job made the check. `files` are
    those that a `holds` rests on, each with its digest where it was parsed; null means that any file may matter.
    """

    verdict: Verdict = "unchecked"
    reason: str | None = None
    job_id: str | None = None
    project_id: str | None = None
    revision: str | None = None
    working_tree_digest: str | None = None
    checked_at: datetime | None = None
    files: dict[str, str | None] | None = None
    claims: list[CheckedClaim] = Field(default_factory=list)


class Item(Versioned):
    """`itemVersion` is what an edit must quote. A project item names no model or conversation."""

    item_id: str
    item_version: int
    state: ItemState
    text: str
    category: Category
    owner: Owner
    project_id: str | None = None
    added_by: AddedBy
    model: str | None = None
    conversation_id: str | None = None
    created_at: datetime
    updated_at: datetime
    recoverable_until: datetime | None = None
    delete_reason: str | None = None
    editable: bool
    truth: Truth


class ItemDetail(Item):
    """`evidence` is what the item was pinned to when its text was first found true."""

    provenance: list[Provenance]
    evidence: list[Evidence]


class NewItem(Versioned):
    """Without a category, one is suggested. Jobs on `projectId` re-check the item, whoever owns it."""

    text: ItemText
    category: Category | None = None
    owner: Owner = "personal"
    project_id: Label | None = None
    added_by: AddedBy = "user"
    model: Label | None = None
    conversation_id: Label | None = None


class Proposal(Versioned):
    text: ItemText
    category: Category | None = None
    project_id: Label | None = None
    model: Label | None = None
    conversation_id: Label | None = None


class ItemEdit(Versioned):
    """Fields left out stay as they are. Changing `owner` moves the item."""

    expected_version: Counter
    text: ItemText | None = None
    category: Category | None = None
    owner: Owner | None = None
    project_id: Label | None = None


class ItemFilter(Model):
    """With `stale`, only those whose latest verdict is an alarm."""

    state: ItemState = "kept"
    stale: bool = False
    category: Category | None = None
    owner: Owner | None = None
    project_id: Label | None = None


class ItemListing(ItemFilter):
    cursor: Label | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class ItemPage(Versioned):
    """The newest first."""

    items: list[Item]
    next_cursor: str | None = None


class ItemCounts(Versioned):
    categories: dict[Category, int]
    total: int


class ItemSearch(ItemFilter):
    """`threshold` applies to semantic search, on a scale from 0 to 1."""

    query: Query
    mode: SearchMode = "literal"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.7
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class ItemMatch(Model):
    item: Item
    score: float | None = None


class ItemMatches(Versioned):
    """`total` counts all that match, also past the limit."""

    mode: SearchMode
    matches: list[ItemMatch]
    total: int = 0


class CategoryQuestion(Model):
    text: ItemText


class CategorySuggestion(Versioned):
    category: Category


class ItemChange(Model):
    """The item as one action left it. `actor` is a user's name, or null once that user is erased."""

    item_version: int
    action: ItemAction
    text: str
    category: Category
    owner: Owner
    actor: str | None = None
    reason: str | None = None
    at: datetime


class ItemHistory(Versioned):
    """The oldest first."""

    changes: list[ItemChange]


class Deletion(Model):
    reason: Annotated[str, Field(max_length=2000), AfterValidator(_storable)] | None = None


class DeleteAll(Deletion):
    """Deletes the caller's own items, or with `shared` the shared space. `confirm` must be `delete all`."""

    version: Literal[1] = 1
    confirm: Label | None = None
    shared: bool = False


class DeletedAll(Versioned):
    deleted: int
    recoverable_until: datetime


class ImportRequest(Versioned):
    """`resolutions` maps a conflict's `line` to its choice; `onConflict` answers for the rest."""

    content: Annotated[str, Field(max_length=MAX_IMPORT_LENGTH)]
    mode: Literal["merge", "replace"] = "merge"
    shared: bool = False
    on_conflict: Resolution | None = None
    resolutions: dict[int, Resolution] = Field(default_factory=dict)


class ImportEntry(Model):
    """`existingId` and `existingText` are those of the item that a conflicting or unchanged entry meets."""

    line: int
    text: str
    category: Category
    owner: Owner
    status: Literal["new", "unchanged", "conflict"]
    existing_id: str | None = None
    existing_text: str | None = None
    resolution: Resolution | None = None


class ImportProblem(Model):
    line: int
    message: str


class ImportPlan(Versioned):
    """What an import would do, or with `applied`, did. `removed` counts the items that `replace` deletes."""

    applied: bool
    entries: list[ImportEntry]
    problems: list[ImportProblem]
    added: int
    overwritten: int
    skipped: int
    removed: int
    unresolved: int


class PromotionRequest(Versioned):
    """The patch applies to `existing`. Without that, the project's file at `path` is read, unless it `isNew`.

    `projectId` is the project that the file is for, by default the item's. The text is checked against it.
    """

    form: Literal["adr", "wiki", "agents"]
    title: Label | None = None
    path: Label | None = None
    existing: Annotated[str, Field(max_length=4 << 20)] | None = None
    is_new: bool = False
    project_id: Label | None = None


class Promotion(Versioned):
    """`content` is the whole file afterwards. Nothing has been written anywhere."""

    path: str
    content: str
    patch: str
    truth: Truth = Field(default_factory=Truth)


class Erasure(Versioned):
    """Both times are null where no erasure is pending."""

    requested_at: datetime | None = None
    erase_at: datetime | None = None


class AuditRecord(Model):
    """Holds no text of anyone's. `actor` is null once that user is erased."""

    action: str
    actor: str | None = None
    count: int
    at: datetime


class AuditTrail(Versioned):
    records: list[AuditRecord]
    next_cursor: str | None = None
