"""List, read and search the native memory on this machine."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from hosts.discovery import Discovery, lost_source
from hosts.reading import Body, FoundDocument, describe, locate, places, read_body
from local.sources import EVERYTHING, Choices, Selection, look
from service.context import Context
from service.notes.clones import unregistered_clones
from service.notes.snapshots import list_snapshots
from stilltrue.documents import DEFAULT_MATCHES, DocumentRead, Inventory, LineSearch, SourceList
from stilltrue.errors import StilltrueError
from store import consents
from store.access import FIRST_OPERATOR
from store.projects import directories_of, get_projects

_BOTH_SWITCHES = "both --include-memories and --include-memory-content (includeMemories and includeMemoryContent)"


def require_own_machine(context: Context) -> None:
    caller = context.caller
    if caller.local:
        return
    if caller.workspace_id != FIRST_OPERATOR.workspace_id:
        raise StilltrueError("no_native_memory", "This workspace has no native memory on the server.", status=404)
    if context.settings.fleet:
        message = "A fleet's server reads no memory of its own. `stilltrue check --server` uploads what you authorise."
        raise StilltrueError("no_native_memory", message, status=403)
    if not caller.is_first_operator:
        raise StilltrueError("no_native_memory", "The memory on the server is its first operator's.", status=403)


def find_sources(context: Context, selection: Selection = EVERYTHING) -> Discovery:
    require_own_machine(context)
    if selection.project_id is not None:
        with context.database.read() as connection:
            get_projects(connection, context.caller.workspace_id, [selection.project_id])
    if (selection.folders or selection.homes) and not context.caller.local:
        raise StilltrueError("forbidden", "Only the command line may name a folder or a host's home.", status=403)
    choices = read_choices(context, with_unregistered=not selection.folders)
    discovery, new_folders = look(choices, selection, context.settings, from_here=context.caller.local)
    remember_folders(context, new_folders)
    for found in discovery.found:
        found.source["projectIds"] = choices.projects_of(found)
    if not (selection.hosts or selection.folders or selection.project_id or selection.homes):
        for source_id in sorted({*choices.allowed} - {found.source["sourceId"] for found in discovery.found}):
            snapshots = list_snapshots(context, source_id=source_id, limit=1).items
            discovery.missing.append(lost_source(source_id, (snapshots and snapshots[0].host) or "unknown"))
    return discovery


def read_choices(context: Context, *, with_unregistered: bool = True) -> Choices:
    with context.database.read() as connection:
        bindings = consents.bindings(connection, context.caller)
        choices = Choices(
            consents.allowed_sources(connection, context.caller),
            {
                source_id: project
                for source_id, project in bindings.items()
                if _is_registered(connection, context, project)
            },
            consents.remembered_folders(connection, context.caller),
            directories_of(connection, context.caller.workspace_id),
        )
    if not with_unregistered:
        return choices
    registered = {folder for folders in choices.project_folders().values() for folder in folders}
    return replace(choices, unregistered=unregistered_clones(context, registered))


def _is_registered(connection: Connection, context: Context, project_id: str) -> bool:
    """A binding outlives its project, and counts again if that is added again."""
    try:
        return bool(get_projects(connection, context.caller.workspace_id, [project_id]))
    except StilltrueError:
        return False


def remember_folders(context: Context, folders: Sequence[str]) -> None:
    if folders:
        with context.database.write() as connection:
            consents.remember_folders(connection, context.caller, folders)


def list_sources(context: Context, selection: Selection = EVERYTHING) -> SourceList:
    return {"version": 1, "sources": find_sources(context, selection).sources}


def list_documents(context: Context, selection: Selection = EVERYTHING) -> Inventory:
    discovery = find_sources(context, selection)
    return {"version": 1, "sources": discovery.sources, "documents": discovery.documents}


def read_document(
    context: Context,
    document_id: str,
    *,
    scope: str,
    include_memories: bool,
    include_memory_content: bool,
    selection: Selection = EVERYTHING,
) -> DocumentRead:
    return describe(
        *read_with_consent(context, document_id, scope, include_memories and include_memory_content, selection)
    )


def read_allowed_document(context: Context, document_id: str) -> DocumentRead:
    """Under its source's standing consent alone, for a caller that asks its user whenever this is refused."""
    place = locate(find_sources(context), document_id)
    require_consent(place.found.source["allowed"])
    return describe(place, read_body(place))


def search_documents(
    context: Context,
    query: str,
    *,
    regex: bool = False,
    case_sensitive: bool = False,
    limit: int = DEFAULT_MATCHES,
    include_memories: bool = False,
    include_memory_content: bool = False,
    selection: Selection = EVERYTHING,
) -> LineSearch:
    """Without both switches, only sources with a standing consent are searched, and the rest is named as skipped."""
    from hosts.search import compile_query, search, skipped

    found = find_sources(context, selection).found
    find = compile_query(query, regex=regex, case_sensitive=case_sensitive)
    consent = include_memories and include_memory_content
    refusal = _consent_required(f"Searching needs {_BOTH_SWITCHES}, or a source that was allowed.")
    if not consent and not any(source.source["allowed"] for source in found):
        raise refusal
    everything = [place for source in found for place in places(source)]
    result = search((place for place in everything if consent or place.found.source["allowed"]), find, limit)
    if not consent:
        result["skipped"] += [skipped(place, refusal) for place in everything if not place.found.source["allowed"]]
    return result


def read_with_consent(
    context: Context, document_id: str, scope: str, consent: bool, selection: Selection
) -> tuple[FoundDocument, Body]:
    require_own_machine(context)
    require_consent(consent)
    place = locate(find_sources(context, selection), document_id)
    if scope != place.found.store.scope:
        raise StilltrueError("scope_mismatch", "That is not the document's scope.", status=403)
    return place, read_body(place)


def require_consent(is_given: bool) -> None:
    if not is_given:
        raise _consent_required(f"Reading a document needs {_BOTH_SWITCHES}.")


def _consent_required(message: str) -> StilltrueError:
    return StilltrueError("consent_required", message, status=403)
