"""The earlier snapshots of documents. They go when a consent is withdrawn or data is erased, as all snapshots do."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, or_, select

from store.contents import Contents
from store.owner import Owner
from store.tables import grants

_KEPT_AT_EACH_END = 20


def versions_of(
    connection: Connection, owner: Owner, document_ids: Collection[str]
) -> dict[str, list[tuple[bytes, int]]]:
    """The content and date of the first and the last few versions of each document."""
    ranked = (
        select(
            grants,
            func.row_number().over(partition_by=grants.c.document_id, order_by=grants.c.id).label("place"),
            func.count().over(partition_by=grants.c.document_id).label("versions"),
        )
        .where(owner.owns(grants), grants.c.document_id.in_(document_ids), grants.c.written_at.is_not(None))
        .subquery()
    )
    is_at_an_end = or_(ranked.c.place <= _KEPT_AT_EACH_END, ranked.c.versions - ranked.c.place < _KEPT_AT_EACH_END)
    query = select(ranked.c.document_id, ranked.c.digest, ranked.c.written_at)
    rows = connection.execute(query.where(is_at_an_end)).all()
    contents = Contents(connection, owner, "note").get_many({row.digest for row in rows})
    found = defaultdict(list)
    for document_id, digest, written_at in rows:
        if digest in contents:  # or it was revoked meanwhile
            found[document_id].append((contents[digest], written_at))
    return dict(found)
