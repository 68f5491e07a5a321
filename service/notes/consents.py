"""What the owner decides about a source: a standing consent, and the project of one that has none of its own."""

import re
from dataclasses import replace

from hosts.discovery import Discovery
from hosts.reading import only_match
from hosts.registry import host_named
from local.sources import EVERYTHING, Selection
from service.context import Context
from service.notes.browsing import find_sources, list_sources
from service.notes.snapshots import list_snapshots, revoke_source
from stilltrue.documents import Source
from stilltrue.errors import StilltrueError
from store import consents
from store.projects import get_projects


def allow_source(context: Context, source_id: str, selection: Selection = EVERYTHING) -> Source:
    """Lets checks and searches read the source, with whatever it comes to hold, without asking."""
    return _allow(context, [_source(find_sources(context, selection), source_id)], selection)[0]


def allow_sources(context: Context, name: str, selection: Selection = EVERYTHING) -> list[Source]:
    """`name` is a source's id, or a host's name for all the sources that it has now.

    A folder that a repository chose is left out of those: it is only allowed by its id.
    """
    if _is_id(name):
        return [allow_source(context, name, selection)]
    selection = replace(selection, hosts=[name])
    sources = [found.source for found in find_sources(context, selection).found if not found.store.untrusted]
    if not sources:
        message = f"{host_named(name).title} keeps no memory here yet, so there is nothing to allow."
        raise StilltrueError("unknown_source", message, status=404)
    return _allow(context, sources, selection)


def _allow(context: Context, sources: list[Source], selection: Selection) -> list[Source]:
    with context.database.write() as connection:
        for source in sources:
            consents.allow(connection, context.caller, source["sourceId"])
    discovery = find_sources(context, selection)
    return [_source(discovery, source["sourceId"]) for source in sources]


def revoke_consent(context: Context, source_id: str, selection: Selection = EVERYTHING) -> str:
    """Also revokes the snapshots taken from the source, which need not exist any more. Returns its whole id."""
    known = {found.source["sourceId"] for found in find_sources(context, selection).found}
    known |= {each.source_id for each in list_snapshots(context, source_id=source_id, limit=1).items if each.host}
    with context.database.read() as connection:
        known |= consents.allowed_sources(connection, context.caller)
    return _revoke(context, only_match({name: name for name in known}, source_id, "source"))


def revoke_consents(context: Context, name: str, selection: Selection = EVERYTHING) -> list[str]:
    """`name` is a source's id, or a host's name for all of its sources."""
    if _is_id(name):
        return [revoke_consent(context, name, selection)]
    host = host_named(name).name
    sources = (source for source in list_sources(context, selection)["sources"] if source["host"] == host)
    return [_revoke(context, each["sourceId"]) for each in sources if each["allowed"] or each["documentCount"]]


def _revoke(context: Context, source_id: str) -> str:
    with context.database.write() as connection:
        consents.revoke(connection, context.caller, source_id)
    revoke_source(context, source_id)
    return source_id


def bind_source(context: Context, source_id: str, project_id: str | None, selection: Selection = EVERYTHING) -> Source:
    """None undoes a binding. Binding gives no consent, and the project needs no clone."""
    source = _source(find_sources(context, selection), source_id)
    if project_id is not None and source["binding"] in ("project", "global") and "projectId" not in source:
        belongs = "personal memory" if source["binding"] == "global" else "bound to its own project"
        raise StilltrueError("not_orphaned", f"That source is {belongs}, and cannot be bound.", status=409)
    with context.database.write() as connection:
        if project_id is None:
            consents.unbind(connection, context.caller, source["sourceId"])
        else:
            get_projects(connection, context.caller.workspace_id, [project_id])
            consents.bind(connection, context.caller, source["sourceId"], project_id)
    return _source(find_sources(context, selection), source["sourceId"])


def _is_id(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]+", name))


def _source(discovery: Discovery, source_id: str) -> Source:
    return only_match({found.source["sourceId"]: found.source for found in discovery.found}, source_id, "source")
