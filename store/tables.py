"""The core tables. Times are seconds since the epoch, by the database's clock."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# SQLite numbers rows by itself only in a column that is declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
Json = JSON(none_as_null=True)


def owned() -> tuple[Column[str], Column[str]]:
    """The columns that say whose a row is."""
    return Column("workspace_id", Text, nullable=False), Column("owner_id", Text, nullable=False)


def _job_id() -> Column[str]:
    return Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False)


workspaces = Table(
    "workspaces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("turn_at", Double, nullable=False, server_default="0"),
)

users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
)

memberships = Table(
    "memberships",
    metadata,
    Column("workspace_id", Text, ForeignKey("workspaces.id", ondelete="CASCADE"), primary_key=True),
    Column("user_id", Text, ForeignKey("users.id", ondelete="CASCADE"), primary_key=True),
    Column("role", Text, nullable=False),
)

# Bearer tokens, one-time sign-in links and browser sessions. The last two end with the token that they came from.
tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("label", Text, nullable=False),
    Column("parent_id", Text, ForeignKey("tokens.id", ondelete="CASCADE")),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("revoked_at", Double),
    ForeignKeyConstraint(
        ["workspace_id", "owner_id"], ["memberships.workspace_id", "memberships.user_id"], ondelete="CASCADE"
    ),
)

projects = Table(
    "projects",
    metadata,
    *owned(),
    Column("id", Text, nullable=False),
    Column("repository_identity", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("url", Text),
    Column("tips", Json),
    Column("refresh_at", Double, nullable=False),
    Column("recheck", Json),
    Column("rechecked_revision", Text),
    Column("created_at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "id"),
)

# `kind` is "remote" (normalised) or "directory" (a git common directory).
project_aliases = Table(
    "project_aliases",
    metadata,
    *owned(),
    Column("kind", Text, nullable=False),
    Column("alias", Text, nullable=False),
    Column("project_id", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "kind", "alias"),
    ForeignKeyConstraint(["workspace_id", "project_id"], ["projects.workspace_id", "projects.id"], ondelete="CASCADE"),
    Index(None, "workspace_id", "project_id"),
)

consents = Table(
    "consents",
    metadata,
    *owned(),
    Column("source_id", Text, nullable=False),
    Column("granted_at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "source_id"),
)

# A source whose project could not be worked out, and which its owner has bound to one.
source_bindings = Table(
    "source_bindings",
    metadata,
    *owned(),
    Column("source_id", Text, nullable=False),
    Column("project_id", Text, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "source_id"),
)

# Folders whose native memory was listed, so that a document can later be found by its id alone.
memory_folders = Table(
    "memory_folders",
    metadata,
    *owned(),
    Column("path", Text, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "path"),
)

# The bytes of snapshots, overlays, inputs and small artifacts. `body` is whole, or the difference from the row `base`.
contents = Table(
    "contents",
    metadata,
    *owned(),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("series", Text),
    Column("base", Text),
    Column("body", LargeBinary, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "kind", "digest"),
    Index(None, "workspace_id", "owner_id", "kind", "series", "base"),
)

snapshots = Table(
    "snapshots",
    metadata,
    *owned(),
    Column("digest", Text, nullable=False),
    Column("byte_size", Integer, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "digest"),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Serial, primary_key=True),
    *owned(),
    Column("digest", Text, nullable=False),
    Column("document_id", Text, nullable=False),
    Column("source_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("host", Text),
    Column("scope", Text),
    Column("shared", Boolean, nullable=False),
    Column("written_at", BigInteger),
    Column("granted_at", Double, nullable=False),
    UniqueConstraint("workspace_id", "owner_id", "digest", "document_id"),
    ForeignKeyConstraint(
        ["workspace_id", "owner_id", "digest"],
        ["snapshots.workspace_id", "snapshots.owner_id", "snapshots.digest"],
        ondelete="CASCADE",
    ),
    Index(None, "workspace_id", "owner_id", "document_id"),
)

overlays = Table(
    "overlays",
    metadata,
    *owned(),
    Column("digest", Text, nullable=False),
    Column("used_at", Double, nullable=False),
    PrimaryKeyConstraint("workspace_id", "owner_id", "digest"),
)

# `runner` is set on a job that one process runs for itself, as the CLI does. Nothing else takes its tasks.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("sequence", Integer, nullable=False),
    Column("input_digest", Text, nullable=False),
    Column("request_digest", Text, nullable=False),
    Column("idempotency_key", Text),
    Column("personal", Boolean, nullable=False),
    Column("runner", Text),
    Column("runner_expires_at", Double),
    Column("timeout_ms", Integer, nullable=False),
    Column("total_projects", Integer, nullable=False),
    Column("completed_projects", Integer, nullable=False),
    Column("processed_files", BigInteger, nullable=False),
    Column("failures", Json, nullable=False),
    Column("artifact_id", Text),
    Column("artifact_digest", Text),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("turn_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    UniqueConstraint("workspace_id", "owner_id", "idempotency_key"),
    CheckConstraint("(finished_at IS NULL) = (state IN ('queued', 'running'))", name="finished"),
    CheckConstraint("(artifact_id IS NOT NULL) = (state IN ('succeeded', 'partial'))", name="published"),
    Index(None, "workspace_id", "created_at"),
    Index(None, "state", "turn_at"),
    Index(None, "finished_at"),
)

# The jobs whose input has not been erased. It is in `contents`, under their `input_digest`.
job_inputs = Table(
    "job_inputs",
    metadata,
    _job_id(),
    *owned(),
    PrimaryKeyConstraint("job_id"),
)

job_snapshots = Table(
    "job_snapshots",
    metadata,
    _job_id(),
    *owned(),
    Column("digest", Text, nullable=False),
    Column("document_id", Text, nullable=False),
    PrimaryKeyConstraint("job_id", "digest", "document_id"),
    Index(None, "workspace_id", "owner_id", "digest"),
)

job_overlays = Table(
    "job_overlays",
    metadata,
    _job_id(),
    *owned(),
    Column("digest", Text, nullable=False),
    PrimaryKeyConstraint("job_id", "digest"),
    Index(None, "workspace_id", "owner_id", "digest"),
)

# The merging task has no project, comes last, and is "waiting" until every other has ended.
tasks = Table(
    "tasks",
    metadata,
    _job_id(),
    *owned(),
    Column("position", Integer, nullable=False),
    Column("project_id", Text),
    Column("revision", Text),
    Column("git_dir", Text),
    Column("url", Text),
    Column("state", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("releases", Integer, nullable=False),
    Column("ready_at", Double, nullable=False),
    Column("lease_expires_at", Double),
    Column("processed_files", BigInteger, nullable=False),
    Column("failure", Json),
    Column("verdicts", Json),
    Column("result", LargeBinary),
    PrimaryKeyConstraint("job_id", "position"),
    Index(None, "state", "job_id"),
    Index(None, "workspace_id", "project_id"),
)

events = Table(
    "events",
    metadata,
    _job_id(),
    *owned(),
    Column("sequence", Integer, nullable=False),
    Column("body", Json, nullable=False),
    PrimaryKeyConstraint("job_id", "sequence"),
)

# A large artifact has `outline`, `finding_index` and chunks; a small one is in `contents`, under its digest.
# An erased one keeps only this row, so that it can answer 410.
artifacts = Table(
    "artifacts",
    metadata,
    Column("id", Text, primary_key=True),
    _job_id(),
    *owned(),
    Column("digest", Text, nullable=False),
    Column("byte_size", BigInteger, nullable=False),
    Column("personal", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("erased_at", Double),
    Column("outline", LargeBinary),
    Column("finding_index", LargeBinary),
    UniqueConstraint("job_id"),
    Index(None, "workspace_id", "digest"),
)

artifact_chunks = Table(
    "artifact_chunks",
    metadata,
    Column("artifact_id", Text, ForeignKey("artifacts.id", ondelete="CASCADE"), nullable=False),
    *owned(),
    Column("position", Integer, nullable=False),
    Column("content", LargeBinary, nullable=False),
    PrimaryKeyConstraint("artifact_id", "position"),
)

# Totals for the operator's metrics, which belong to no workspace and outlive the jobs that they count.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
