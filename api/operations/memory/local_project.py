"""The project that a command or a tool on this machine names."""

from api.operations.context import Context


def local_project_id(context: Context, project: str | None) -> str | None:
    """`project` is a folder, which is registered if it is new, or a registered project's id, URL or name."""
    if project is None:
        return None
    from api.operations.local_service import LocalService
    from api.operations.targets import find_targets

    return find_targets(LocalService(context), [project])[0].project.project_id
