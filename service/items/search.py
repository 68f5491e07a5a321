"""Searching items: for a literal text, or by meaning."""

import threading
from collections.abc import Sequence
from heapq import nlargest
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, func, select

from service.context import Context
from service.items.editing import matching
from service.items.views import item_view
from stilltrue.errors import StilltrueError
from stilltrue.memory import ItemMatch, ItemMatches, ItemSearch
from store.database import insert_on_conflict
from store.memory.items import LISTED, batches
from store.memory.tables import item_vectors, items
from store.memory.terms import fold

if TYPE_CHECKING:
    from service.items.embeddings import Embedder

MODEL_PATIENCE_SECONDS = 20.0

# Or each keystroke of a first search would embed the same items again, all at once.
_embedding = threading.Lock()


def search_items(context: Context, search: ItemSearch) -> ItemMatches:
    """Literal matches ignore case and spacing, and come newest first; semantic ones come best first."""
    wanted = matching(context.caller, search)
    text = search.query.replace("\0", " ")
    scores, total = _nearest(context, search, text) if search.mode == "semantic" else ({}, 0)
    if search.mode == "semantic":
        wanted.append(items.c.number.in_(scores))
    else:
        wanted.append(items.c.folded.contains(fold(text), autoescape=True))
    with context.database.read() as connection:
        query = select(*LISTED).where(*wanted).order_by(items.c.number.desc()).limit(search.limit)
        rows = connection.execute(query).all()
        if search.mode == "literal" and len(rows) == search.limit:
            total = connection.execute(select(func.count()).where(*wanted)).scalar_one()
    matches = [ItemMatch(item=item_view(context.caller, row), score=scores.get(row.number)) for row in rows]
    matches.sort(key=lambda match: -(match.score or 0))
    return ItemMatches(mode=search.mode, matches=matches, total=max(total, len(matches)))


def _nearest(context: Context, search: ItemSearch, text: str) -> tuple[dict[int, float], int]:
    """The scores of the best, and how many reach the threshold."""
    try:
        from service.items.embeddings import load_embedder, scores
    except ImportError as error:
        message = "Semantic search needs an extra. Install it with: pip install 'stilltrue[semantic]'"
        raise StilltrueError("semantic_unavailable", message, status=409) from error
    embedder = load_embedder(context.settings.embedding_model, None if context.caller.local else MODEL_PATIENCE_SECONDS)
    vectors = _vectors(context, search, embedder) if text.strip() else {}
    scored = zip(scores(embedder.embed([text])[0], list(vectors.values())), vectors, strict=True)
    near = [(score, number) for score, number in scored if score >= search.threshold]
    return {number: score for score, number in nlargest(search.limit, near)}, len(near)


def _vectors(context: Context, search: ItemSearch, embedder: "Embedder") -> dict[int, bytes]:
    """An item is embedded once for each version, when a search first meets it."""
    vectors, missing = _stored_vectors(context, matching(context.caller, search))
    for numbers in batches(missing):
        with _embedding:
            meanwhile, still_missing = _stored_vectors(context, [items.c.number.in_(numbers)])
            vectors |= meanwhile | _embed(context, still_missing, embedder)
    return vectors


def _stored_vectors(context: Context, wanted: Sequence[ColumnElement[bool]]) -> tuple[dict[int, bytes], list[int]]:
    """By item number, and the numbers of those that have none."""
    current = (item_vectors.c.item_number == items.c.number) & (item_vectors.c.version == items.c.version)
    current &= item_vectors.c.model == context.settings.embedding_model
    query = select(items.c.number, item_vectors.c.vector).where(*wanted).outerjoin(item_vectors, current)
    with context.database.read() as connection:
        found = connection.execute(query).all()
    return {number: vector for number, vector in found if vector}, [number for number, vector in found if not vector]


def _embed(context: Context, numbers: Sequence[int], embedder: "Embedder") -> dict[int, bytes]:
    with context.database.read() as connection:
        rows = connection.execute(select(*LISTED).where(items.c.number.in_(numbers))).all()
    if not rows:
        return {}
    embedded = embedder.embed([row.text for row in rows])
    vectors = {row.number: vector.tobytes() for row, vector in zip(rows, embedded, strict=True)}
    with context.database.write() as connection:
        still_there = select(items.c.id).where(items.c.number.in_(numbers)).with_for_update(read=True)
        present = set(connection.scalars(still_there))
        values = [
            {"item_number": row.number, "workspace_id": row.workspace_id, "owner_id": row.owner_id}
            | {"model": context.settings.embedding_model, "version": row.version, "vector": vectors[row.number]}
            for row in rows
            if row.id in present
        ]
        insert = insert_on_conflict(connection, item_vectors)
        newer = {name: insert.excluded[name] for name in ("model", "version", "vector")}
        if values:
            connection.execute(insert.on_conflict_do_update(index_elements=["item_number"], set_=newer), values)
    return vectors
