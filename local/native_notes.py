"""The native notes that a check of some projects may read, each bound to the projects that it is about."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from ahocorasick_rs import AhoCorasick

from analysis.pinning import locate_repository, normalise_remote
from hosts.checkouts import find_checkout
from hosts.discovery import Discovery, FoundSource
from hosts.files import MAX_PATH_LENGTH, may_exist, printable, real_path, refusal
from hosts.reading import Body, FoundDocument, describe, places, read_body
from local.note_files import NoteFile, NoteFiles, NotePassage
from local.sources import Selection
from reports.report import UnreadNote, plural
from stilltrue.conventions import CONVENTIONS
from stilltrue.documents import SHORT_ID, DocumentEntry, Source, short_path
from stilltrue.errors import StilltrueError
from stilltrue.imports import imports_of

MAX_PASSAGES = 10_000
MAX_LOOSE_SIBLINGS = 500


@dataclass(frozen=True)
class MemoryRequest:
    """The sources that are allowed are read, and the others if `include_content` or `ask` says so.

    A hook or a tool call `is_unattended`: it has no option that would include them.
    """

    include_content: bool = False
    hosts: Sequence[str] = ()
    homes: Mapping[str, Path] = field(default_factory=dict)
    ask: Callable[[Sequence[FoundSource]], bool] | None = None
    is_unattended: bool = False

    def selection(self, folders: Sequence[Path]) -> Selection:
        return Selection(self.hosts, folders, homes=self.homes)


class Projects:
    """The folders being checked, and which of them a path or remote in a note names."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.checkouts = {folder: find_checkout(folder.absolute()) for folder in folders}
        self._named: dict[str, tuple[Path, ...] | None] = {}

    def leave_out(self, path: Path) -> bool:
        return not any(path.is_relative_to(checkout.root) for checkout in self.checkouts.values())

    def named_by(self, name: str) -> tuple[Path, ...] | None:
        """None for a folder above them, such as the home: what was noted there may be about any of them."""
        if name not in self._named:
            self._named[name] = self._resolve(name)
        return self._named[name]

    def _resolve(self, name: str) -> tuple[Path, ...] | None:
        if not name.isprintable() or len(name) > MAX_PATH_LENGTH:
            return ()
        if not name.startswith(("/", "~/")):
            remote = (normalise_remote(name) or name.removesuffix(".git")).lower()
            return tuple(folder for folder, own in self._remotes.items() if own == remote)
        path = real_path(Path(name).expanduser())
        named = find_checkout(path)
        if folders := tuple(folder for folder, checkout in self.checkouts.items() if checkout.main == named.main):
            return folders
        above = named.common_dir is None and any(own.root.is_relative_to(path) for own in self.checkouts.values())
        return None if above else ()

    @cached_property
    def _remotes(self) -> dict[Path, str]:
        remotes = {}
        for folder in self.checkouts:
            try:
                remotes[folder] = (locate_repository(folder).remote or "").lower()
            except StilltrueError:
                continue
        return remotes


def read_authorised(
    discovery: Discovery, folders: Sequence[Path], request: MemoryRequest, *, uploading: bool = False
) -> NoteFiles:
    """Keeps no consent. A standing one is for this machine, and does not count when `uploading`."""
    notices = [notice for source in discovery.sources for notice in _coverage_notices(source)]
    readable = [found for found in discovery.found if found.listing.documents]
    closed = [found for found in readable if uploading or not found.source["allowed"]]
    if closed and not request.include_content and not (request.ask and request.ask(closed)):
        readable = [found for found in readable if found.source["allowed"] and not uploading]
        notices.append(_left_out(closed, uploading, request.is_unattended))

    projects = Projects(folders)
    unread = []
    notes: dict[object, NoteFile] = {}
    pending = [(place, 0) for found in readable for place in places(found)]
    seen = {place.path for place, _ in pending}
    for place, hops in pending:
        try:
            body = read_body(place)
            note = note_of(place, body, projects)
        except StilltrueError as error:
            unread.append(UnreadNote(_name(place), error.code, error.message))
            continue
        notices += note.warnings
        for path in filter(projects.leave_out, _imported(place, body, hops)):
            if not path.is_relative_to(place.found.store.root):
                notices.append(f"Not checked: {short_path(path)}, which {_name(place)} imports. Name it with --note.")
            elif path not in seen and may_exist(path):
                seen.add(path)
                pending.append(
                    (FoundDocument(place.found, path.relative_to(place.found.store.root).as_posix()), hops + 1)
                )
        if not _wholly_elsewhere(note, body):
            # A host that changes its layout may leave a copy of each document behind.
            notes.setdefault((note.host, place.title, note.content, note.folders, note.passages), note)
    return NoteFiles(list(notes.values()), unread, notices)


def _imported(place: FoundDocument, body: Body, hops: int) -> Iterator[Path]:
    """Hosts follow imports from instructions, and not from memory. A consent covers those inside its source."""
    convention = next((each for each in CONVENTIONS if each.name == place.found.host.name), None)
    if place.found.store.layout.holds_instructions and convention and hops < convention.import_hops:
        for written in imports_of(body.content):
            if written.path.endswith(".md") and written.path.isprintable():
                yield Path(written.target(str(place.path))).expanduser()


def note_of(place: FoundDocument, body: Body, projects: Projects) -> NoteFile:
    read, about = describe(place, body), place.found.store.about
    folders = tuple(folder for folder, checkout in projects.checkouts.items() if about.includes(checkout))
    roots = [root for folder in folders if place.path.is_relative_to(root := projects.checkouts[folder].root)]
    return NoteFile(
        name=_name(place),
        path=place.path,
        content=body.content,
        written_at=body.modified_ns // 1_000_000_000,
        document_id=read["documentId"],
        source_id=read["provenance"]["sourceId"],
        host=read["provenance"]["host"],
        scope=read["scope"],
        folders=folders,
        repository_path=place.path.relative_to(roots[0]).as_posix() if roots else None,
        siblings=_siblings(place, body),
        passages=tuple(_passages(place, body, read["entries"], projects)),
        warnings=tuple(read["warnings"]),
    )


def _name(place: FoundDocument) -> str:
    return printable(short_path(place.path))


def _siblings(place: FoundDocument, body: Body) -> tuple[str, ...]:
    """Its own name and those that it may link to: every name for every note would grow quadratically."""
    names = place.found.listing.names.get(place.title[: place.title.rfind("/") + 1], (place.path.name,))
    hits = _name_finder(names).find_matches_as_indexes(normalize("NFC", unquote(body.text)), overlapping=True)
    kept = {place.path.name, *(names[index] for index, _, _ in hits)}
    if "[[" in body.text:  # such a link need not spell the file's name
        kept.update(name for name in names[:MAX_LOOSE_SIBLINGS] if name.endswith(".md"))
    return tuple(sorted(kept))


@lru_cache(maxsize=1)
def _name_finder(names: tuple[str, ...]) -> AhoCorasick:
    return AhoCorasick([normalize("NFC", name) for name in names])


def _passages(
    place: FoundDocument, body: Body, entries: Sequence[DocumentEntry], projects: Projects
) -> list[NotePassage]:
    declaring = [entry for entry in entries if entry["about"]]
    if len({name for entry in declaring for name in entry["about"]}) > MAX_PASSAGES:
        raise refusal("too_many_projects", place.path)
    passages: list[NotePassage] = []
    for entry in declaring:
        named = [projects.named_by(name) for name in entry["about"]]
        folders = tuple(dict.fromkeys(folder for some in named for folder in some or ()))
        if None in named and not folders:
            continue
        last = passages[-1] if passages else None
        if last and last.folders == folders and not any(map(str.strip, body.lines[last.end_line : entry["line"] - 1])):
            passages[-1] = last._replace(end_line=entry["endLine"])
        else:
            passages.append(NotePassage(entry["line"], entry["endLine"], folders))
    if len(passages) > MAX_PASSAGES:
        raise refusal("too_many_projects", place.path)
    return passages


def _wholly_elsewhere(note: NoteFile, body: Body) -> bool:
    if not note.passages or any(passage.folders for passage in note.passages):
        return False
    covered = {number for line, end, _ in note.passages for number in range(line, end + 1)}
    return all(number in covered or not line.strip() for number, line in enumerate(body.lines, 1))


def _coverage_notices(source: Source) -> Iterator[str]:
    coverage = source["coverage"]
    if coverage["state"] != "available" and "root" in source:
        state = "Only partly checked" if coverage["state"] == "partial" else "Not checked"
        notice = f"{state}: {short_path(source['root']['displayPath'])}. {coverage['detail']}"
        if coverage["reason"] == "untrusted_setting":
            notice += f" To read it: stilltrue memory allow {source['sourceId'][:SHORT_ID]}"
        yield notice


def _left_out(closed: Sequence[FoundSource], uploading: bool, is_unattended: bool) -> str:
    counts: Counter[str] = Counter()
    for found in closed:
        counts[found.host.title] += len(found.listing.documents)
    documents = plural(counts.total(), "memory document")
    hosts = ", ".join(f"{host}: {count:,}" for host, count in counts.items())
    notice = f"Left out for lack of consent: {documents} ({hosts})."
    if uploading:
        return f"{notice} Add --include-memory-content to send them to the server."
    ids = " ".join(found.source["sourceId"][:SHORT_ID] for found in closed)
    advice = "To have them checked," if is_unattended else "Add --include-memory-content, or"
    return f"{notice} {advice} run: stilltrue memory allow {ids}"
