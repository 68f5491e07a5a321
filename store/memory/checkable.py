"""The memory that checks of a project decide: its items and its decisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select, update

from stilltrue.artifact import Finding
from stilltrue.memory import Truth
from stilltrue.pinned import pin_of
from store.database import AnyRow
from store.memory.tables import decisions, items, passages
from store.memory.truth import CHECK_FAILED, record_truth
from store.owner import Owner


@dataclass(frozen=True)
class Checkable:
    """`reading` is the context that the text had in its note. `item` is the row, unless this is a decision."""

    id: str
    text: str
    truth: Truth | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    item: AnyRow | None = None

    @property
    def pinned_claims(self) -> Sequence[str]:
        return self.item.evidence["claims"] if self.item and self.item.evidence else ()


def memory_to_check(
    connection: Connection, runner: Owner, project_id: str, pin: str, *, clean: bool, ids: Collection[str] | None = None
) -> list[Checkable]:
    """The runner's own, and the workspace's items too unless uncommitted edits are being checked."""
    own = items.c.owner_id == runner.user_id
    of_items = select(items).where(
        items.c.workspace_id == runner.workspace_id,
        items.c.project_id == project_id,
        own | (items.c.space != "personal") if clean else own,
        items.c.state != "deleted",
        items.c.checked_pin.is_distinct_from(pin),
    )
    of_decisions = select(decisions.c.id, decisions.c.body, passages.c.truth).select_from(decisions.join(passages))
    of_decisions = of_decisions.where(runner.owns(decisions), passages.c.project_id == project_id)
    if ids is not None:
        of_items, of_decisions = of_items.where(items.c.id.in_(ids)), of_decisions.where(decisions.c.id.in_(ids))
    return [
        *map(_item, connection.execute(of_items.order_by(items.c.number))),
        *(_decision(row) for row in connection.execute(of_decisions) if not _was_checked_at(row.truth, pin)),
    ]


def record_check(
    connection: Connection, memory: Checkable, truth: Truth, pin: str | None, findings: Sequence[Finding] = ()
) -> None:
    if memory.item is not None:
        record_truth(connection, memory.item, truth, pin, findings)
        return
    number = select(decisions.c.number).where(decisions.c.id == memory.id).scalar_subquery()
    connection.execute(update(passages).where(passages.c.decision_number == number).values(truth=truth.to_wire()))


def _was_checked_at(truth: Mapping[str, Any] | None, pin: str) -> bool:
    return truth is not None and truth.get("reason") != CHECK_FAILED and pin_of(truth) == pin


def _item(row: AnyRow) -> Checkable:
    reading = {name: value for name, value in (row.reading or {}).items() if name != "writtenAt" or row.version == 1}
    return Checkable(row.id, row.text, row.truth and Truth.model_validate(row.truth), reading, row)


def _decision(row: AnyRow) -> Checkable:
    """The question and the alternatives name what was not chosen, which need not exist."""
    text = f"{row.body['chosen'].strip()}\n\n{row.body['reasoning'].strip()}"
    return Checkable(row.id, text, row.truth and Truth.model_validate(row.truth))
