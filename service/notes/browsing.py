"""List, read and search the native memory on this machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hosts.checkouts import find_checkout, repository_folder
from hosts.discovery import Discovery, discover
from hosts.files import is_folder, printable
from hosts.machine import Machine
from hosts.reading import Body, FoundDocument, describe, locate, places, read_body
from hosts.registry import host_named
from service.context import Context
from stilltrue.documents import DEFAULT_MATCHES, DocumentRead, Inventory, LineSearch, SourceList
from stilltrue.errors import StilltrueError
from store import consents
from store.access import FIRST_OPERATOR
from store.projects import directories_of

_BOTH_SWITCHES = "both --include-memories and --include-memory-content (includeMemories and includeMemoryContent)"


@dataclass(frozen=True)
class Selection:
    """With `folders` or a `project_id`, only those projects' memory and personal memory; otherwise everything.

    Only a local caller may give `folders` or `homes`.
    """

    hosts: Sequence[str] = ()
    folders: Sequence[Path] = ()
    project_id: str | None = None
    homes: Mapping[str, Path] = field(default_factory=dict)


EVERYTHING = Selection()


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
    with context.database.read() as connection:
        allowed = consents.allowed_sources(connection, context.caller)
        bindings = consents.bindings(connection, context.caller)
        remembered = consents.remembered_folders(connection, context.caller)
    projects = project_folders(context)
    wanted = [_existing(folder) for folder in selection.folders]
    if selection.project_id is not None:
        wanted += require_project_folders(context, selection.project_id)
    known = [*(folder for folders in projects.values() for folder in folders), *map(Path, remembered)]
    if context.caller.local:
        known.append(Path.cwd())
    homes = {**context.settings.host_homes, **selection.homes}
    machine = Machine(
        homes={host_named(name).name: home for name, home in homes.items()},
        checkouts=[find_checkout(folder) for folder in dict.fromkeys(wanted or known) if is_folder(folder)],
        focused=bool(wanted),
    )
    bound = {source_id: projects[project] for source_id, project in bindings.items() if project in projects}
    discovery = discover(machine, selection.hosts, allowed=allowed, bound=bound)
    for source in discovery.sources:
        if source["sourceId"] in bound:
            source["projectId"] = bindings[source["sourceId"]]
    # An id that was shown must work later from anywhere, and some sources can only be found from their project.
    shown = {checkout.folder for found in discovery.found for checkout in found.store.about.checkouts}
    new = [str(folder) for folder in shown if folder in (wanted or known) and str(folder) not in remembered]
    if new := [path for path in new if printable(path) == path]:
        with context.database.write() as connection:
            consents.remember_folders(connection, context.caller, new)
    return discovery


def project_folders(context: Context) -> dict[str, list[Path]]:
    """The clones of each registered project that are still on this machine."""
    with context.database.read() as connection:
        git_dirs = directories_of(connection, context.caller.workspace_id)
    folders = {
        project_id: [repository_folder(Path(git_dir)) for git_dir in paths if is_folder(git_dir)]
        for project_id, paths in git_dirs.items()
    }
    return {project_id: paths for project_id, paths in folders.items() if paths}


def require_project_folders(context: Context, project_id: str) -> list[Path]:
    if folders := project_folders(context).get(project_id):
        return folders
    raise StilltrueError("unknown_project", "No project with that id has a folder on this machine.", status=404)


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


def _existing(folder: Path) -> Path:
    if not is_folder(folder):
        raise StilltrueError("not_a_folder", f"{printable(folder)} is not a folder.")
    return folder.resolve() if ".." in folder.parts else folder.absolute()
