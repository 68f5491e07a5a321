"""Runs migrations on the connection that `store.schema` has locked."""

from alembic import context

from store.schema import full_metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=full_metadata(), render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
