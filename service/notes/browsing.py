"""List, read and search the native memory on this machine."""

from collections.abc import Sequence

from hosts.discovery import Discovery
from hosts.reading import Body, FoundDocument, describe, locate, places, read_body
from local.sources import EVERYTHING, Choices, Selection, look
from service.context import Context
from stilltrue.documents import DEFAULT_MATCHES, DocumentRead, Inventory, LineSearch, SourceList
from stilltrue.errors import StilltrueError
from store import consents
from store.access import FIRST_OPERATOR
from store.projects import directories_of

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
    if (selection.folders or selection.homes) and not context.caller.local:
        raise StilltrueError("forbidden", "Only the command line may name a folder or a host's home.", status=403)
    discovery, new_folders = look(read_choices(context), selection, context.settings, from_here=context.caller.local)
    remember_folders(context, new_folders)
    return discovery


def read_choices(context: Context) -> Choices:
    with context.database.read() as connection:
        return Choices(
            consents.allowed_sources(connection, context.caller),
            consents.bindings(connection, context.caller),
            consents.remembered_folders(connection, context.caller),
            directories_of(connection, context.caller.workspace_id),
        )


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
    if not consent:
        raise _consent_required(f"Reading a document needs {_BOTH_SWITCHES}.")
    place = locate(find_sources(context, selection), document_id)
    if scope != place.found.store.scope:
        raise StilltrueError("scope_mismatch", "That is not the document's scope.", status=403)
    return place, read_body(place)


def _consent_required(message: str) -> StilltrueError:
    return StilltrueError("consent_required", message, status=403)
