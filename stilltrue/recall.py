"""Wire models of what agents ask: recall, learn and why."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from stilltrue.contract import Model
from stilltrue.memory import Label, Prose, Query, Truth, Versioned

Scope = Literal["script", "agent"]

NO_PROJECT = "none"
"""As the `projectId` of a search: only what belongs to no project."""


class RecallRequest(Versioned):
    """`source` is `item`, `decision`, `committed`, `snapshot`, or the host that a snapshot came from."""

    query: Query
    limit: Annotated[int, Field(ge=1, le=200)] = 20
    project_id: Label | None = None
    source: Label | None = None


class Hit(Model):
    """`id` is that of the item, the decision, the snapshot's document, or the artifact that read a committed note."""

    kind: Literal["item", "decision", "snapshot", "committed"]
    id: str
    source: str
    text: str
    score: float
    project_id: str | None = None
    note: str | None = None
    line: int | None = None
    truth: Truth


class Recalled(Versioned):
    """The best match first."""

    hits: list[Hit]


class StaleMemory(Versioned):
    """Items, then decisions, the newest first. `total` also counts those past the first 200."""

    hits: list[Hit]
    total: int


class NewDecision(Versioned):
    question: Prose
    chosen: Prose
    reasoning: Prose
    alternatives: Annotated[list[Prose], Field(max_length=50)] = Field(default_factory=list)
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    scope: Scope = "script"
    project_id: Label | None = None


class Decision(NewDecision):
    decision_id: str
    created_at: datetime
    truth: Truth = Field(default_factory=Truth)


class WhyRequest(Versioned):
    task: Query
    limit: Annotated[int, Field(ge=1, le=200)] = 3
    scope: Scope | None = None
    project_id: Label | None = None


class Reasons(Versioned):
    """The best match first; among equals, the newest."""

    decisions: list[Decision]


class Probe(Model):
    name: str
    ok: bool
    detail: str


class Diagnosis(Versioned):
    probes: list[Probe]
