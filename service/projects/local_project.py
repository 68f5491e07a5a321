"""The project that a command or a tool on this machine names."""

from service.context import Context


def local_project_id(context: Context, project: str | None) -> str | None:
    """`project` is a folder, which is registered if it is new, or a registered project's id, URL or name."""
    if project is None:
        return None
    from service.checks.targets import find_targets
    from service.seam.local import LocalService

    return find_targets(LocalService(context), [project])[0].project.project_id
