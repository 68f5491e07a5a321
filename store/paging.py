"""Keyset paging, so that a late page costs what the first does and new rows shift nothing."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from sqlalchemy import Column, Connection, Select, literal, tuple_

from stilltrue.errors import StilltrueError
from store.database import AnyRow

_KEY_TYPES = {
    str: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")],
    int: Annotated[int, msgspec.Meta(ge=0, le=1 << 62)],
    float: float,
}


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    order: Sequence[Column[Any]],
    cursor: str | None,
    limit: int,
    *,
    descending: bool = False,
) -> tuple[Sequence[AnyRow], str | None]:
    """The rows after `cursor`, and the next cursor if more follow. `order` must be selected, and unique together."""
    if cursor:
        last = tuple_(
            *(literal(value, column.type) for value, column in zip(_decode(cursor, order), order, strict=True))
        )
        query = query.where(tuple_(*order) < last if descending else tuple_(*order) > last)
    query = query.order_by(*(column.desc() if descending else column for column in order))
    rows = connection.execute(query.limit(limit + 1)).all()
    if len(rows) <= limit:
        return rows, None
    key = [getattr(rows[limit - 1], column.name) for column in order]
    return rows[:limit], urlsafe_b64encode(msgspec.json.encode(key)).decode()


def invalid_cursor() -> StilltrueError:
    return StilltrueError("invalid_cursor", "The cursor is not one that this list gave out.")


def _decode(cursor: str, order: Sequence[Column[Any]]) -> list[Any]:
    try:
        values = msgspec.json.decode(urlsafe_b64decode(cursor), type=list[str | float | int])
        return [
            msgspec.convert(value, _KEY_TYPES[column.type.python_type])
            for value, column in zip(values, order, strict=True)
        ]
    except (ValueError, msgspec.MsgspecError):
        raise invalid_cursor() from None
