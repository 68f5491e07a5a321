"""Parameters that many routes share."""

from typing import Annotated

from fastapi import Depends, Query, Request

from service.context import Context
from stilltrue.contract import MAX_PAGE


async def _current_context(request: Request) -> Context:
    context: Context = request.state.context
    return context


CurrentContext = Annotated[Context, Depends(_current_context)]
Cursor = Annotated[str | None, Query(description="The `nextCursor` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
