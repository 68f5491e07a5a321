"""Keep the corrections that users accept. Cards are no longer stored: they are read from the artifact."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("inbox_facets", "inbox_keys", "inbox_cards", "inboxes"):
        op.drop_table(table)
    op.create_table(
        "corrections",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("grant_id", sa.BigInteger()),
        sa.Column("item_id", sa.Text()),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["grant_id"], ["grants.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("workspace_id", "owner_id", "key"),
    )
    op.create_index(None, "corrections", ["grant_id"])
