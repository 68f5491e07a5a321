"""Items, the Inbox, decisions, full-text search and erasure."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_FULL_TEXT = {
    "sqlite": (
        "CREATE VIRTUAL TABLE passages_search USING fts5"
        "(terms, content=passages, content_rowid=number, tokenize='porter ascii')",
        "CREATE TRIGGER passages_search_insert AFTER INSERT ON passages BEGIN "
        "INSERT INTO passages_search (rowid, terms) VALUES (new.number, new.terms); END",
        "CREATE TRIGGER passages_search_delete AFTER DELETE ON passages BEGIN "
        "INSERT INTO passages_search (passages_search, rowid, terms) VALUES ('delete', old.number, old.terms); END",
    ),
    # English stems without the stock configuration's stop words, as in SQLite.
    "postgresql": (
        "CREATE TEXT SEARCH DICTIONARY passages_search (TEMPLATE = snowball, LANGUAGE = english)",
        "CREATE TEXT SEARCH CONFIGURATION passages_search (COPY = pg_catalog.english)",
        "ALTER TEXT SEARCH CONFIGURATION passages_search ALTER MAPPING REPLACE english_stem WITH passages_search",
        "ALTER TABLE passages ADD COLUMN passages_search tsvector "
        "GENERATED ALWAYS AS (to_tsvector('passages_search', terms)) STORED",
        "CREATE INDEX passages_search ON passages USING gin (passages_search)",
    ),
}


def _required(name: str, kind: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _owned() -> tuple[sa.Column[str], sa.Column[str]]:
    return _required("workspace_id", sa.Text()), _required("owner_id", sa.Text())


def upgrade() -> None:
    op.create_table(
        "audit_records",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        *_owned(),
        _required("action", sa.Text()),
        _required("total", sa.Integer()),
        _required("at", sa.Double()),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(None, "audit_records", ["workspace_id", "number"])
    op.create_table(
        "decisions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        _required("id", sa.Text()),
        *_owned(),
        sa.Column("idempotency_key", sa.Text()),
        _required("body", sa.JSON()),
        _required("created_at", sa.Double()),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
        sa.UniqueConstraint("workspace_id", "owner_id", "idempotency_key"),
    )
    op.create_table(
        "erasures",
        *_owned(),
        _required("requested_at", sa.Double()),
        _required("erase_at", sa.Double()),
        sa.PrimaryKeyConstraint("workspace_id", "owner_id"),
    )
    op.create_table(
        "items",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        _required("id", sa.Text()),
        *_owned(),
        _required("space", sa.Text()),
        _required("state", sa.Text()),
        _required("category", sa.Text()),
        sa.Column("project_id", sa.Text()),
        _required("version", sa.Integer()),
        _required("added_by", sa.Text()),
        sa.Column("model", sa.Text()),
        sa.Column("conversation_id", sa.Text()),
        _required("created_at", sa.Double()),
        _required("updated_at", sa.Double()),
        sa.Column("purge_at", sa.Double()),
        sa.Column("delete_reason", sa.Text()),
        sa.Column("restores_to", sa.Text()),
        sa.Column("checked_pin", sa.Text()),
        _required("folded", sa.Text()),
        _required("text", sa.Text()),
        sa.Column("truth", sa.JSON()),
        sa.Column("reading", sa.JSON()),
        sa.Column("provenance", sa.JSON()),
        sa.Column("evidence", sa.JSON()),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(None, "items", ["purge_at"])
    op.create_index(None, "items", ["workspace_id", "project_id", "number"])
    op.create_index(None, "items", ["workspace_id", "state", "category", "number"])
    op.create_index(None, "items", ["workspace_id", "state", "number"])
    op.create_table(
        "outdated_indexes", *_owned(), _required("mark", sa.Text()), sa.PrimaryKeyConstraint("workspace_id", "owner_id")
    )
    op.create_table(
        "reviews",
        *_owned(),
        _required("key", sa.Text()),
        _required("outcome", sa.Text()),
        sa.Column("item_id", sa.Text()),
        _required("at", sa.Double()),
        sa.PrimaryKeyConstraint("workspace_id", "owner_id", "key"),
    )
    op.create_table(
        "inboxes",
        _required("job_id", sa.Text()),
        *_owned(),
        _required("grounds", sa.Text()),
        _required("ready", sa.Boolean()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id"),
    )
    op.create_table(
        "item_changes",
        _required("item_number", sa.BigInteger()),
        *_owned(),
        _required("version", sa.Integer()),
        _required("action", sa.Text()),
        _required("text", sa.Text()),
        _required("category", sa.Text()),
        _required("space", sa.Text()),
        sa.Column("reason", sa.Text()),
        _required("at", sa.Double()),
        sa.ForeignKeyConstraint(["item_number"], ["items.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_number", "version"),
    )
    op.create_table(
        "item_subjects",
        _required("item_number", sa.BigInteger()),
        *_owned(),
        _required("subject_key", sa.Text()),
        sa.ForeignKeyConstraint(["item_number"], ["items.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_number", "subject_key"),
    )
    op.create_index(None, "item_subjects", ["subject_key"])
    op.create_table(
        "item_vectors",
        _required("item_number", sa.BigInteger()),
        *_owned(),
        _required("model", sa.Text()),
        _required("version", sa.Integer()),
        _required("vector", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["item_number"], ["items.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_number"),
    )
    op.create_table(
        "inbox_cards",
        _required("job_id", sa.Text()),
        *_owned(),
        _required("position", sa.Integer()),
        _required("commit_position", sa.Integer()),
        _required("body", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["job_id"], ["inboxes.job_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "position"),
    )
    op.create_index(None, "inbox_cards", ["job_id", "commit_position"])
    op.create_table(
        "inbox_facets",
        _required("job_id", sa.Text()),
        *_owned(),
        _required("key", sa.Text()),
        _required("facet", sa.Text()),
        _required("value", sa.Text()),
        sa.Column("label", sa.Text()),
        _required("positions", sa.LargeBinary()),
        _required("commit_positions", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["job_id"], ["inboxes.job_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "key"),
    )
    op.create_table(
        "inbox_keys",
        _required("job_id", sa.Text()),
        *_owned(),
        _required("key", sa.Text()),
        _required("position", sa.Integer()),
        _required("commit_position", sa.Integer()),
        sa.ForeignKeyConstraint(["job_id"], ["inboxes.job_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "key", "position"),
    )
    op.create_table(
        "indexed_notes",
        _required("grant_id", sa.BigInteger()),
        *_owned(),
        _required("grounds", sa.Text()),
        sa.ForeignKeyConstraint(["grant_id"], ["grants.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("grant_id"),
    )
    op.create_table(
        "passages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        *_owned(),
        _required("public", sa.Boolean()),
        _required("kind", sa.Text()),
        _required("source", sa.Text()),
        sa.Column("scope", sa.Text()),
        sa.Column("project_id", sa.Text()),
        sa.Column("item_number", sa.BigInteger()),
        sa.Column("decision_number", sa.BigInteger()),
        sa.Column("grant_id", sa.BigInteger()),
        _required("origin_id", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("line", sa.Integer()),
        _required("text", sa.Text()),
        _required("terms", sa.Text()),
        sa.Column("truth", sa.JSON()),
        sa.ForeignKeyConstraint(["decision_number"], ["decisions.number"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["grant_id"], ["grants.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["item_number"], ["items.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(None, "passages", ["decision_number"])
    op.create_index(None, "passages", ["grant_id"])
    op.create_index(None, "passages", ["item_number"])
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.get_bind().exec_driver_sql(statement)
