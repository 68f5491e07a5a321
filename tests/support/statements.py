"""SQLAlchemy compiles a statement once for each engine, and every test and command has an engine of its own."""

from functools import partial

from sqlalchemy import create_engine

from store import database


class _Compiled(dict):
    """A key begins with the engine's own instance of its dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


def share_compiled_statements():
    database.create_engine = partial(create_engine, execution_options={"compiled_cache": _Compiled()})
