"""Requests made from a command's or a tool's arguments, refused as clearly as over HTTP."""

from typing import Any, TypeVar

from pydantic import ValidationError

from api.operations.context import Context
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


def local_project_id(context: Context, project: str | None) -> str | None:
    """`project` is a folder, which is registered if it is new, or a registered project's id, URL or name."""
    if project is None:
        return None
    from api.operations.local_service import LocalService
    from api.operations.targets import find_targets

    return find_targets(LocalService(context), [project])[0].project.project_id
