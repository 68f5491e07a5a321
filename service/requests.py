"""Requests made from a command's or a tool's arguments, refused as clearly as over HTTP."""

from typing import Any, TypeVar

from pydantic import ValidationError

from stilltrue.contract import Model
from stilltrue.errors import StilltrueError

Request = TypeVar("Request", bound=Model)


def request_of(model: type[Request], /, **arguments: Any) -> Request:
    """An argument that is None takes the model's default."""
    try:
        return model.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise StilltrueError("invalid_request", f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
