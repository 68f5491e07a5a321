"""Ask each host for its stores, and describe those that exist as sources. No document is opened."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hosts.checkouts import Checkout, find_checkout
from hosts.contract import About, Host, Store
from hosts.files import SymbolicLinkError, may_exist, printable, real_path
from hosts.listing import MAX_DEPTH, MAX_ENTRIES, Listing, identifier, list_store
from hosts.machine import Machine
from hosts.registry import UNSUPPORTED, hosts_named
from stilltrue.documents import Document, Scope, Source, SourceCoverage, SourceWorkspace, Support

# The first that applies is a source's reason.
_DETAILS = {
    "entry_limit": f"Only the first {MAX_ENTRIES:,} entries were looked at.",
    "depth_limit": f"Folders more than {MAX_DEPTH} deep were not entered.",
    "unreadable": "A folder could not be opened.",
    "symbolic_link": "Symbolic links were not followed.",
    "not_regular_file": "Something named like a document is not a regular file.",
    "name_not_utf8": "A file's name is not UTF-8.",
    "unreadable_settings": "The settings could not be read, so memory that they move was not found.",
    "untrusted_setting": "The repository's own files point outside it. The folder stays closed until it is allowed.",
    "folder_gone": "Its folder is no longer found. The consent and the snapshots stay until it is revoked.",
    "no_memory": "No memory was found.",
}


@dataclass(frozen=True)
class FoundSource:
    host: Host
    store: Store
    source: Source
    listing: Listing


@dataclass(frozen=True)
class Discovery:
    """`missing` holds what has no folder to list: unsupported hosts, hosts without memory, and broken settings."""

    found: list[FoundSource]
    missing: list[Source]

    @property
    def sources(self) -> list[Source]:
        return [found.source for found in self.found] + self.missing

    @property
    def documents(self) -> list[Document]:
        return [document for found in self.found for document in found.listing.documents]


def discover(
    machine: Machine,
    hosts: Sequence[str] = (),
    *,
    allowed: Collection[str] = (),
    bound: Mapping[str, Sequence[Path]] | None = None,
) -> Discovery:
    """`allowed` holds the sources with a standing consent, and `bound` the folders of each one bound by hand."""
    discovery = Discovery([], [])
    for host in hosts_named(hosts):
        machine.problems.clear()
        found = [
            source
            for source_id, store in _wanted_stores(machine, host, bound or {})
            if (source := _listed(host, source_id, store, allowed=source_id in allowed))
        ]
        discovery.found.extend(found)
        for path, reason in dict.fromkeys(machine.problems):
            discovery.missing.append(_missing(host.name, "filesystem-native", _unavailable(reason), path))
        if not found and not machine.problems:
            discovery.missing.append(_missing(host.name, "filesystem-native", _unavailable("no_memory")))
    for name, detail in () if hosts else UNSUPPORTED.items():
        coverage = SourceCoverage(state="unavailable", reason="unsupported_host", detail=detail)
        discovery.missing.append(_missing(name, "unavailable", coverage))
    return discovery


def _wanted_stores(machine: Machine, host: Host, bound: Mapping[str, Sequence[Path]]) -> Iterator[tuple[str, Store]]:
    stores: dict[str, Store] = {}
    for store in host.stores(machine):
        if not may_exist(store.root):
            continue
        source_id = _source_id(host, store)
        if source_id in bound and (bound[source_id] or store.about.binding not in ("project", "global")):
            checkouts = tuple(map(find_checkout, bound[source_id]))
            store = replace(store, about=About("project", checkouts, store.about.key or store.root.name))
        if not machine.focused or _concerns(store.about, machine.checkouts):
            stores[source_id] = _merged(stores[source_id], store) if source_id in stores else store
    yield from stores.items()


def _source_id(host: Host, store: Store) -> str:
    """A consent must not pass to wherever a link points next, nor to a repository that names an allowed folder."""
    named_by = [printable(checkout.main) for checkout in store.about.checkouts] if store.untrusted else []
    return identifier(host.name, printable(real_path(store.root)), store.scope, *named_by)


def _concerns(about: About, checkouts: Sequence[Checkout]) -> bool:
    return about.binding == "global" or any(map(about.includes, checkouts))


def _merged(first: Store, second: Store) -> Store:
    """Several projects may use one folder."""
    if first.about.binding == second.about.binding == "project":
        return replace(first, about=replace(first.about, checkouts=first.about.checkouts + second.about.checkouts))
    return max(first, second, key=lambda store: (store.about.binding == "global", store.about.binding == "project"))


def _listed(host: Host, source_id: str, store: Store, *, allowed: bool) -> FoundSource | None:
    listing = Listing()
    if store.untrusted and not allowed:
        coverage = _unavailable("untrusted_setting")
    else:
        try:
            listing = list_store(store, host.name, source_id)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except SymbolicLinkError:
            coverage = _unavailable("symbolic_link")
        except OSError:
            coverage = _unavailable("unreadable")
        else:
            coverage = _coverage(listing.gaps)
    source = _source(source_id, host.name, store.support, store.scope, coverage)
    source["binding"] = store.about.binding
    source["root"] = {"displayPath": printable(store.root), "source": store.origin}
    source["documentCount"] = len(listing.documents)
    source["allowed"] = allowed
    if store.library:
        source["library"] = printable(store.library)
    if workspace := _workspace(store.about):
        source["workspace"] = workspace
    return FoundSource(host, store, source, listing)


def _workspace(about: About) -> SourceWorkspace | None:
    if about.checkouts and about.binding != "global":
        checkout = about.checkouts[0]
        return {
            "identity": printable(checkout.root if about.per_checkout else checkout.main),
            "qualification": "git-root" if checkout.common_dir else "working-directory",
        }
    return {"identity": printable(about.key), "qualification": "host-native"} if about.key else None


def _coverage(gaps: Collection[str]) -> SourceCoverage:
    reasons = [reason for reason in _DETAILS if reason in gaps]
    if not reasons:
        return {"state": "available"}
    return {"state": "partial", "reason": reasons[0], "detail": " ".join(_DETAILS[reason] for reason in reasons)}


def _unavailable(reason: str) -> SourceCoverage:
    return {"state": "unavailable", "reason": reason, "detail": _DETAILS[reason]}


def _missing(host: str, support: Support, coverage: SourceCoverage, path: Path | None = None) -> Source:
    source = _source(identifier(host, printable(path or ""), "user"), host, support, "user", coverage)
    if path:
        source["root"] = {"displayPath": printable(path), "source": "host-discovery"}
    return source


def lost_source(source_id: str, host: str) -> Source:
    """One that is allowed, and that no host has any more."""
    source = _source(source_id, host, "filesystem-native", "user", _unavailable("folder_gone"))
    source["allowed"] = True
    return source


def _source(source_id: str, host: str, support: Support, scope: Scope, coverage: SourceCoverage) -> Source:
    usable = coverage["state"] != "unavailable"
    return {
        "sourceId": source_id,
        "host": host,
        "support": support,
        "scope": scope,
        "binding": "unknown",
        "capabilities": {"enumerate": usable, "read": usable, "metadata": usable, "write": False},
        "coverage": coverage,
        "documentCount": 0,
        "allowed": False,
    }
