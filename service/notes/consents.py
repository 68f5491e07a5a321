"""What the owner decides about a source: a standing consent, and the project of one that has lost its own."""

from hosts.discovery import Discovery
from hosts.reading import only_match
from local.sources import EVERYTHING, Selection
from service.context import Context
from service.notes.browsing import find_sources, read_choices
from service.notes.snapshots import revoke_source
from stilltrue.documents import Source
from stilltrue.errors import StilltrueError
from store import consents


def allow_source(context: Context, source_id: str, selection: Selection = EVERYTHING) -> Source:
    """Lets checks and searches read the source, with whatever it comes to hold, without asking."""
    source = _source(find_sources(context, selection), source_id)
    with context.database.write() as connection:
        consents.allow(connection, context.caller, source["sourceId"])
    return _source(find_sources(context, selection), source["sourceId"])


def revoke_consent(context: Context, source_id: str, selection: Selection = EVERYTHING) -> str:
    """Also revokes the snapshots taken from the source, which need not exist any more. Returns its whole id."""
    present = {found.source["sourceId"] for found in find_sources(context, selection).found}
    with context.database.write() as connection:
        known = present | consents.allowed_sources(connection, context.caller)
        source_id = only_match({name: name for name in known}, source_id, "source")
        consents.revoke(connection, context.caller, source_id)
    revoke_source(context, source_id)
    return source_id


def bind_source(context: Context, source_id: str, project_id: str | None, selection: Selection = EVERYTHING) -> Source:
    """None undoes a binding. Binding gives no consent."""
    source = _source(find_sources(context, selection), source_id)
    if project_id is not None:
        read_choices(context).folders_of(project_id)
        if source["binding"] in ("project", "global") and "projectId" not in source:
            belongs = "personal memory" if source["binding"] == "global" else "bound to its own project"
            raise StilltrueError("not_orphaned", f"That source is {belongs}, and cannot be bound.", status=409)
    with context.database.write() as connection:
        if project_id is None:
            consents.unbind(connection, context.caller, source["sourceId"])
        else:
            consents.bind(connection, context.caller, source["sourceId"], project_id)
    return _source(find_sources(context, selection), source["sourceId"])


def _source(discovery: Discovery, source_id: str) -> Source:
    return only_match({found.source["sourceId"]: found.source for found in discovery.found}, source_id, "source")
