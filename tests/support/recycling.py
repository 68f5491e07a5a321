"""Emptying a PostgreSQL database costs a fraction of copying one and dropping it."""

from contextlib import contextmanager

_RELATIONS = "FROM pg_class WHERE relnamespace = 'public'::regnamespace"
# A table that is created, dropped, altered or rewritten gives another answer.
_SHAPE = f"SELECT array_agg(xmin::text || relname ORDER BY relname) {_RELATIONS}"
_END_OTHER_SESSIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
"""


class RecycledDatabase:
    """A copy of `template`, with the template's rows at the start of each loan."""

    def __init__(self, postgres, template):
        self._postgres, self._template, self._connection = postgres, template, None

    @contextmanager
    def lend(self):
        if not self._connection:
            self._create()
        yield self._url
        self._connection.execute(_END_OTHER_SESSIONS)
        if self._column(_SHAPE) == self._shape:
            self._connection.execute(self._restoring)
        else:
            self.close()

    def close(self):
        if self._connection:
            self._connection.close()
            self._connection = None
            self._postgres.drop_database(self._url)

    def _create(self):
        import psycopg

        self._url = self._postgres.create_database(self._template)
        self._connection = psycopg.connect(self._url, autocommit=True)
        self._connection.execute("SET session_replication_role = replica")  # no foreign key dictates an order
        steps = []
        for table in self._column(f"SELECT relname {_RELATIONS} AND relkind = 'r'"):
            steps.append(f'DELETE FROM "{table}"')
            if self._column(f'SELECT 1 FROM "{table}"'):
                self._connection.execute(f'CREATE TEMPORARY TABLE "first_{table}" AS TABLE "{table}"')
                steps.append(f'INSERT INTO "{table}" TABLE "first_{table}"')
        steps.append(f"SELECT setval(oid, 1, false) {_RELATIONS} AND relkind = 'S'")
        self._restoring, self._shape = ";".join(steps), self._column(_SHAPE)

    def _column(self, query):
        return [value for (value,) in self._connection.execute(query)]
