"""Contents stored once by digest, jobs with uncommitted work kept to their owners, and workspaces that take turns."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

from stilltrue.compression import compress
from store.database import upsert

revision = "0003"
down_revision = "0002"

_OWNED = ("workspace_id", "owner_id")
_Json = sa.JSON(none_as_null=True)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def upgrade() -> None:
    contents = op.create_table(
        "contents",
        *_texts(*_OWNED, "kind", "digest"),
        sa.Column("series", sa.Text()),
        sa.Column("base", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint(*_OWNED, "kind", "digest"),
    )
    op.create_index(None, "contents", [*_OWNED, "kind", "series", "base"])
    job_overlays = op.create_table(
        "job_overlays",
        *_texts("job_id", *_OWNED, "digest"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "digest"),
    )
    op.create_index(None, "job_overlays", [*_OWNED, "digest"])
    op.add_column("workspaces", sa.Column("turn_at", sa.Double(), nullable=False, server_default="0"))
    op.add_column("items", sa.Column("shared_truth", sa.JSON()))

    for row, content in _take("snapshots", "content", sa.LargeBinary(), b"", "digest"):
        _put(contents, row, "note", content)
    for row, content in _take("overlays", "content", sa.LargeBinary(), b"", "digest"):
        listing = msgspec.json.decode(content)
        for file in listing["files"].values():
            if file["content"] is not None:
                file["content"] = _put(contents, row, "file", msgspec.convert(file["content"], bytes))
        _put(contents, row, "overlay", msgspec.json.encode(listing), row["digest"])
    for row, pinned in _take("job_inputs", "input", _Json, {}, "job_id"):
        _put(contents, row, "input", msgspec.json.encode(pinned, order="sorted"))
        named = {each.get("workingTreeDigest") for each in (*pinned["projects"], *pinned["evidence"])}
        op.bulk_insert(job_overlays, [row | {"digest": digest} for digest in named if digest])

    op.execute("UPDATE jobs SET personal = TRUE WHERE id IN (SELECT job_id FROM job_overlays)")
    op.execute("UPDATE artifacts SET personal = TRUE WHERE job_id IN (SELECT job_id FROM job_overlays)")
    _share_committed_truths(job_overlays)
    # They were read with the process's own account, which now serves only the default workspace.
    op.execute("UPDATE projects SET tips = NULL, refresh_at = 0 WHERE workspace_id <> 'default'")


def _take(
    name: str, column: str, kind: sa.types.TypeEngine[Any], empty: object, key: str
) -> Iterator[tuple[dict[str, str], Any]]:
    """Each row's key and value, one at a time, and then the column is dropped.

    A value is emptied once it is read, so that its space is free for what is written next.
    """
    connection = op.get_bind()
    keys = [sa.column(each, sa.Text()) for each in (*_OWNED, key)]
    table = sa.table(name, *keys, sa.column(column, kind))
    for row in connection.execute(sa.select(*keys)).mappings().all():
        this = [table.c[each] == value for each, value in row.items()]
        value = connection.scalar(sa.select(table.c[column]).where(*this))
        connection.execute(table.update().where(*this).values({column: empty}))
        yield dict(row), value
    op.drop_column(name, column)


def _put(contents: sa.Table, row: dict[str, str], kind: str, content: bytes, digest: str | None = None) -> str:
    digest = digest or hashlib.sha256(content).hexdigest()
    key = {name: row[name] for name in _OWNED} | {"kind": kind, "digest": digest}
    upsert(op.get_bind(), contents, key | {"body": compress(content)}, key=list(key))
    return digest


def _share_committed_truths(job_overlays: sa.Table) -> None:
    """A pin is a revision, a space and the work tree's digest, if any. A truth without one is known by its job."""
    items = sa.table(
        "items", sa.column("checked_pin", sa.Text()), sa.column("truth", _Json), sa.column("shared_truth", _Json)
    )
    jobs = sa.table("jobs", sa.column("id", sa.Text()))
    without_overlay = sa.select(jobs.c.id).where(jobs.c.id.not_in(sa.select(job_overlays.c.job_id)))
    by_job = items.c.checked_pin.is_(None) & items.c.truth["jobId"].as_string().in_(without_overlay)
    op.execute(items.update().where(items.c.checked_pin.endswith(" ") | by_job).values(shared_truth=items.c.truth))
