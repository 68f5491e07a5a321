"""Wire models of the Inbox: what a job leaves to review."""

from typing import Annotated, Literal

from pydantic import Field

from stilltrue.artifact import Finding, Severity, Verdict
from stilltrue.contract import Model
from stilltrue.memory import Category, Counter, Item, ItemText, Label, Prose, Versioned

CardKind = Literal["stale", "candidate"]
Outcome = Literal["accepted", "rejected", "dismissed"]
PatchPlace = Literal["project", "home", "root", "folder"]


class NoteEntry(Model):
    """One entry of a note. `text` is null where the note's bytes are not at hand."""

    note: str
    snapshot_digest: str
    document_id: str | None = None
    host: str | None = None
    personal: bool
    line: int
    end_line: int
    text: str | None = None


class Conflict(Model):
    """Another entry, or a kept item, that states a different value for `subject`."""

    subject: str | None = None
    stated: str | None = None
    other_stated: str | None = None
    entry: NoteEntry | None = None
    item_id: str | None = None
    text: str | None = None


class Card(Model):
    """A stale statement, or a candidate with its near-duplicates. `cardId` is good within its job.

    A stale card has one finding; a candidate has its entry's, up to 50.
    `suggestedText` is what accepting would keep, and is null where the entry must be edited first.
    `fixedText` has this card's fix, and is given also where other claims of the entry stay stale.
    `correction` is the entry's accepted text that is not in the note yet; an empty one removes the entry.
    A `personal` entry goes to a project only if its owner moves it.
    """

    card_id: int
    kind: CardKind
    project_id: str
    verdict: Verdict
    severity: Severity
    entry: NoteEntry
    findings: list[Finding]
    duplicates: list[NoteEntry] = Field(default_factory=list)
    conflicts: list[Conflict] = Field(default_factory=list)
    personal: bool
    suggested_text: str | None = None
    suggested_category: Category
    fixed_text: str | None = None
    correction: str | None = None
    outcome: Outcome | None = None


class InboxFilter(Model):
    """Without `jobId`, the caller's latest finished check. `since` is the causing commit."""

    job_id: Label | None = None
    kind: CardKind | None = None
    note: Prose | None = None
    since: Label | None = None
    verdict: Verdict | None = None
    project_id: Label | None = None
    decided: bool = False
    group_by: Literal["note", "commit"] = "note"
    cursor: Counter | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50


class InboxPage(Versioned):
    """Stale statements come first, then candidates. `jobId` is null where no check has finished."""

    job_id: str | None = None
    cards: list[Card]
    next_cursor: int | None = None


class FacetCount(Model):
    """How many undecided cards have this value. A commit's `label` is its subject."""

    value: str
    label: str | None = None
    count: int


class InboxSummary(Versioned):
    """Each list holds at most its 200 largest values.

    `corrections` counts the entries whose correction is not in the note yet, and `skipped` the rejected stale cards.
    """

    job_id: str | None = None
    stale: int = 0
    candidates: int = 0
    decided: int = 0
    corrections: int = 0
    skipped: int = 0
    notes: list[FacetCount] = Field(default_factory=list)
    commits: list[FacetCount] = Field(default_factory=list)
    verdicts: list[FacetCount] = Field(default_factory=list)
    projects: list[FacetCount] = Field(default_factory=list)


class Dismissals(Versioned):
    """A key is the first 32 hex digits of the SHA-256 of a finding's `projectId`, `id` and `basis`, joined by NUL."""

    keys: list[str]


class Correction(Model):
    """The `text` that is to replace an entry; an empty one removes it. It was accepted in the job `jobId`.

    `findings` are the alarms that it answers, by the keys of `Dismissals`. `entry` is such a key of the note's name
    and the entry's old text.
    """

    entry: str
    findings: list[str]
    text: str
    job_id: str


class Corrections(Versioned):
    """Newest first."""

    items: list[Correction]


class NotePatch(Model):
    """`command` applies the patch, once it is saved as `fileName`.

    `paths` start at the `place`: the top of a project, the home, the root, or the folder that an upload came from.
    """

    place: PatchPlace
    project_id: str | None = None
    paths: list[str]
    corrections: int
    file_name: str
    command: str
    patch: str


class NotePatches(Versioned):
    items: list[NotePatch]


class Review(Versioned):
    """`accept` keeps the card as an item, edited if `text` is given. On a stale card it also corrects the entry.

    There, `keep: false` makes no item, and `remove` takes the entry, or one line of a code block, out of the note.
    `reject` drops a candidate for good, and a stale card from this job.
    `dismiss` calls a stale statement still true, until the grounds of its verdict change. `reopen` undoes any of them.
    """

    action: Literal["accept", "reject", "dismiss", "reopen"]
    text: ItemText | None = None
    keep: bool = True
    remove: bool = False
    category: Category | None = None
    owner: Literal["personal", "project"] = "personal"
    move_to_project: bool = False
    acknowledge_conflict: bool = False


class Reviewed(Versioned):
    """`corrects` says that a correction now waits to be written into the note."""

    card_id: int
    outcome: Outcome | None = None
    corrects: bool = False
    item: Item | None = None
