"""The full-text index behind recall and why."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, TextualSelect, column
from sqlalchemy import text as sql_text

from store.database import AnyRow
from store.memory.terms import index_terms, query_terms
from store.owner import Owner

_MAX_TERMS = 20_000  # PostgreSQL refuses a larger document
ELSEWHERE = "elsewhere"
"""The `scope` of a note's entry that is about some repository, but none that its latest check had."""

# As a subquery, PostgreSQL's query is parsed once and the statement's plan is reused.
_SCORES = {
    "sqlite": "-bm25(passages_search)",
    "postgresql": "ts_rank(passages_search, (SELECT to_tsquery('passages_search', :query)), 1)",
}
_MATCHES = {
    "sqlite": "passages_search CROSS JOIN passages p ON p.number = passages_search.rowid "
    "WHERE passages_search MATCH :query",
    "postgresql": "passages p WHERE passages_search @@ (SELECT to_tsquery('passages_search', :query))",
}
# Both databases look up an item's truth only for the rows that can still be among the best.
# Each hit has the reader's outdated mark, which spares recall a second round trip.
_HITS = """
    SELECT p.kind, p.origin_id, p.source, p.text, {score} AS score, p.project_id, p.note, p.line,
           CAST(coalesce(p.truth, (SELECT CASE owner_id WHEN :owner_id THEN truth ELSE shared_truth END
                                     FROM items WHERE number = p.item_number)) AS TEXT) AS truth,
           (SELECT mark FROM outdated_indexes WHERE workspace_id = :workspace_id AND owner_id = :owner_id) AS mark
      FROM {matches} AND p.workspace_id = :workspace_id AND (p.public OR p.owner_id = :owner_id) {conditions}
     ORDER BY score DESC, p.number DESC LIMIT :most"""
_HIT_COLUMNS = ("kind", "origin_id", "source", "text", "score", "project_id", "note", "line", "truth", "mark")
_IS_FOR_ALL = f"p.project_id IS NULL AND coalesce(p.scope, '') != '{ELSEWHERE}'"
_CONDITIONS = {
    "project_id": f"AND (p.project_id = :project_id OR ({_IS_FOR_ALL}))",
    "source": "AND :source IN (p.kind, p.source)",
    "scope": "AND p.scope = :scope",
}


def passage(owner: Owner, kind: str, origin_id: str, text: str, *, words: str = "", **columns: Any) -> dict[str, Any]:
    """A row for `passages`. It is found by its `words` where those are given, else by its text."""
    terms = " ".join(index_terms(words or text)[:_MAX_TERMS])
    row = {"kind": kind, "source": kind, "public": False, "origin_id": origin_id, "text": text, "terms": terms}
    return owner.columns | row | columns


def search_passages(
    connection: Connection, reader: Owner, query: str, limit: int, **filters: str | None
) -> Sequence[AnyRow]:
    """Passages with any of the query's terms, the best first. One that has no project belongs to every project."""
    terms = query_terms(query)
    if not terms:
        return []
    dialect = connection.dialect.name
    given = {name: value for name, value in filters.items() if value is not None}
    parameters = {"query": any_of(dialect, terms), "most": limit, **reader.columns, **given}
    return connection.execute(_statement(dialect, tuple(given)), parameters).all()


def any_of(dialect: str, terms: Sequence[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms) if dialect == "sqlite" else " | ".join(terms)


def compact_index(connection: Connection) -> None:
    """FTS5 only marks a passage as deleted, and keeps its words until its segments are merged."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("INSERT INTO passages_search (passages_search) VALUES ('optimize')")


@cache
def _statement(dialect: str, filters: tuple[str, ...]) -> TextualSelect:
    """With its columns named, SQLAlchemy describes the result once and not on every call."""
    conditions = " ".join(_CONDITIONS[name] for name in filters)
    statement = _HITS.format(score=_SCORES[dialect], matches=_MATCHES[dialect], conditions=conditions)
    return sql_text(statement).columns(*map(column, _HIT_COLUMNS))
