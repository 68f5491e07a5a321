"""The tables of reviewed memory."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
    event,
)

from store.tables import Json, Serial, metadata, owned


def _part_of(name: str, parent: str, *, nullable: bool = False) -> Column[Any]:
    return Column(name, BigInteger, ForeignKey(parent, ondelete="CASCADE"), nullable=nullable)


# `space` is "personal", "project" or "shared". `reading` is the context in which the text is checked, and
# `checked_pin` names the revision and work tree that `truth` is about. Others than its author see
# `shared_truth`, the latest that came from no uncommitted work.
items = Table(
    "items",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    *owned(),
    Column("space", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("project_id", Text),
    Column("version", Integer, nullable=False),
    Column("added_by", Text, nullable=False),
    Column("model", Text),
    Column("conversation_id", Text),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("purge_at", Double),
    Column("delete_reason", Text),
    Column("restores_to", Text),
    Column("checked_pin", Text),
    Column("folded", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("truth", Json),
    Column("shared_truth", Json),
    Column("reading", Json),
    Column("provenance", Json),
    Column("evidence", Json),
    Index(None, "workspace_id", "state", "number"),
    Index(None, "workspace_id", "state", "category", "number"),
    Index(None, "workspace_id", "project_id", "number"),
    Index(None, "purge_at"),
)

# `owner_id` is who made the change.
item_changes = Table(
    "item_changes",
    metadata,
    _part_of("item_number", "items.number"),
    *owned(),
    Column("version", Integer, nullable=False),
    Column("action", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("space", Text, nullable=False),
    Column("reason", Text),
    Column("at", Double, nullable=False),
    PrimaryKeyConstraint("item_number", "version"),
)

# What items state a value for, to find those that a candidate contradicts.
item_subjects = Table(
    "item_subjects",
    metadata,
    _part_of("item_number", "items.number"),
    *owned(),
    Column("subject_key", Text, nullable=False),
    PrimaryKeyConstraint("item_number", "subject_key"),
    Index(None, "subject_key"),
)

item_vectors = Table(
    "item_vectors",
    metadata,
    _part_of("item_number", "items.number"),
    *owned(),
    Column("model", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    PrimaryKeyConstraint("item_number"),
)

decisions = Table(
    "decisions",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    *owned(),
    Column("idempotency_key", Text),
    Column("body", Json, nullable=False),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("workspace_id", "owner_id", "idempotency_key"),
)

# What recall searches: a kept item, a decision, or an entry of a granted snapshot. An item's truth is on its own row.
passages = Table(
    "passages",
    metadata,
    Column("number", Serial, primary_key=True),
    *owned(),
    Column("public", Boolean, nullable=False),
    Column("kind", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("scope", Text),
    Column("project_id", Text),
    _part_of("item_number", "items.number", nullable=True),
    _part_of("decision_number", "decisions.number", nullable=True),
    _part_of("grant_id", "grants.id", nullable=True),
    Column("origin_id", Text, nullable=False),
    Column("note", Text),
    Column("line", Integer),
    Column("text", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Column("truth", Json),
    Index(None, "item_number"),
    Index(None, "decision_number"),
    Index(None, "grant_id"),
)

# `grounds` names the jobs whose verdicts the note's passages carry.
indexed_notes = Table(
    "indexed_notes",
    metadata,
    _part_of("grant_id", "grants.id"),
    *owned(),
    Column("grounds", Text, nullable=False),
    PrimaryKeyConstraint("grant_id"),
)

# Owners whose snapshots or checks have changed since their notes were last indexed.
outdated_indexes = Table(
    "outdated_indexes",
    metadata,
    *owned(),
    Column("mark", Text, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id"),
)

# Keys are digests of fingerprints and entries, so a review outlives its job and holds no text.
reviews = Table(
    "reviews",
    metadata,
    *owned(),
    Column("key", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("item_id", Text),
    Column("at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "key"),
)

# An entry's new text, until it is in the note. One for a snapshot goes with its grant. It outlives the job `job_id`.
corrections = Table(
    "corrections",
    metadata,
    *owned(),
    Column("key", Text, nullable=False),
    Column("entry", Text, nullable=False),
    Column("findings", Json, nullable=False),
    Column("text", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    _part_of("grant_id", "grants.id", nullable=True),
    Column("item_id", Text),
    Column("at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "key"),
    Index(None, "grant_id"),
)

erasures = Table(
    "erasures",
    metadata,
    *owned(),
    Column("requested_at", Double, nullable=False),
    Column("erase_at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id"),
)

audit_records = Table(
    "audit_records",
    metadata,
    Column("number", Serial, primary_key=True),
    *owned(),
    Column("action", Text, nullable=False),
    Column("total", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "workspace_id", "number"),
)

# Every name here begins with `passages_search`, by which schema comparisons know them.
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


def create_full_text_index(connection: Connection) -> None:
    for statement in _FULL_TEXT[connection.dialect.name]:
        connection.exec_driver_sql(statement)


event.listen(passages, "after_create", lambda _table, connection, **_: create_full_text_index(connection))
