"""Searching items: for a literal text, or by meaning."""

from heapq import nlargest
from typing import TYPE_CHECKING

from sqlalchemy import select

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


def search_items(context: Context, search: ItemSearch) -> ItemMatches:
    """Literal matches ignore case and spacing, and come newest first; semantic ones come best first."""
    query = select(*LISTED).where(*matching(context.caller, search))
    text = search.query.replace("\0", " ")
    scores = _nearest(context, search, text) if search.mode == "semantic" else {}
    if search.mode == "semantic":
        query = query.where(items.c.number.in_(scores))
    else:
        query = query.where(items.c.folded.contains(fold(text), autoescape=True))
    with context.database.read() as connection:
        rows = connection.execute(query.order_by(items.c.number.desc()).limit(search.limit)).all()
    matches = [ItemMatch(item=item_view(context.caller, row), score=scores.get(row.number)) for row in rows]
    return ItemMatches(mode=search.mode, matches=sorted(matches, key=lambda match: -(match.score or 0)))


def _nearest(context: Context, search: ItemSearch, text: str) -> dict[int, float]:
    try:
        from service.items.embeddings import load_embedder, scores
    except ImportError as error:
        message = "Semantic search needs an extra. Install it with: pip install 'stilltrue[semantic]'"
        raise StilltrueError("semantic_unavailable", message, status=409) from error
    embedder = load_embedder(context.settings.embedding_model)
    vectors = _vectors(context, search, embedder) if text.strip() else {}
    scored = zip(scores(embedder.embed([text])[0], list(vectors.values())), vectors, strict=True)
    return {number: score for score, number in nlargest(search.limit, scored) if score >= search.threshold}


def _vectors(context: Context, search: ItemSearch, embedder: "Embedder") -> dict[int, bytes]:
    """An item is embedded once for each version, when a search first meets it."""
    model = context.settings.embedding_model
    current = (item_vectors.c.item_number == items.c.number) & (item_vectors.c.version == items.c.version)
    query = select(items.c.number, item_vectors.c.vector).where(*matching(context.caller, search))
    with context.database.read() as connection:
        found = connection.execute(query.outerjoin(item_vectors, current & (item_vectors.c.model == model))).all()
    vectors = {number: vector for number, vector in found if vector is not None}
    for numbers in batches([number for number, vector in found if vector is None]):
        with context.database.read() as connection:
            rows = connection.execute(select(*LISTED).where(items.c.number.in_(numbers))).all()
        if not rows:
            continue
        embedded = embedder.embed([row.text for row in rows])
        vectors |= {row.number: vector.tobytes() for row, vector in zip(rows, embedded, strict=True)}
        with context.database.write() as connection:
            still_there = select(items.c.id).where(items.c.number.in_(numbers)).with_for_update(read=True)
            present = set(connection.scalars(still_there))
            values = [
                {"item_number": row.number, "workspace_id": row.workspace_id, "owner_id": row.owner_id}
                | {"model": model, "version": row.version, "vector": vectors[row.number]}
                for row in rows
                if row.id in present
            ]
            insert = insert_on_conflict(connection, item_vectors)
            newer = {name: insert.excluded[name] for name in ("model", "version", "vector")}
            if values:
                connection.execute(insert.on_conflict_do_update(index_elements=["item_number"], set_=newer), values)
    return vectors
