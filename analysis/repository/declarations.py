"""What a project's manifests declare, today and in history."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse
from typing import NamedTuple

from analysis.asked import MANIFESTS, MANY_DECLARATIONS, PROGRAMS, named_key, part_key, part_keys
from analysis.kept import kept, once_a_task, stored
from analysis.manifests import Dependency, Manifest, Package, is_lock_file, is_manifest, locked_versions, read_manifest
from analysis.repository.files import File, Files
from analysis.repository.history import FileChange
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed, is_test
from analysis.repository.tree import name_of

_MAX_MANIFESTS = 400
_MAX_CHANGES = 3000
_MAX_MANIFEST_BYTES = 128 << 10
_MAX_KEYED_BYTES = 4 << 10
_DECORATION = re.compile(
    r"^(?:python|py|node|go|ruby|rust|swift)[-_ ]|[-_. ](?:js|rs|py|go|rb|swift|ios|sdk|bom)$|(?<=[a-z])SDK$"
)
_SEPARATORS = b"-_. \t/@:"


@lru_cache(maxsize=4096)
def package_key(name: str) -> str:
    """`Tailwind CSS`, `tailwindcss` and `tailwind_css` are one package."""
    return re.sub(r"[^a-z0-9+#]", "", name.lower())


@lru_cache(maxsize=4096)
def short_key(name: str) -> str:
    """Without the words that only say which language it is for."""
    for _ in range(2):
        name = _DECORATION.sub("", name.replace(" SDK", "-sdk").replace(" iOS", "-ios"))
    return package_key(name)


def keys_of(dependency: Dependency) -> set[str]:
    return set(map(package_key, (dependency.name, *dependency.aliases)))


class Installer(NamedTuple):
    """A manifest, as far as it tells what the project's own programs are called."""

    path: str
    package: str | None
    programs: list[str]


class Declarations:
    """Each public question notes its keys. The memos note none, for only the first to ask would get them."""

    def __init__(self, project: Project) -> None:
        self._project, self._asked = project, project.kept.asked
        self._lacks_versions = False

    def manifest(self, path: str, blob: str) -> Manifest:
        return _manifest(self._project.files, path, blob)

    def package_keys(self, path: str, blob: str) -> frozenset[str]:
        """Of the libraries that it declares, as opposed to tools and images."""
        return _package_keys(self._project.files, path, blob)

    @property
    def today(self) -> list[tuple[File, Manifest]]:
        """Those nearest the root first."""
        self._asked.key(MANIFESTS)
        return self._today

    @cached_property
    def _today(self) -> list[tuple[File, Manifest]]:
        with self._asked.apart():
            files = filter(None, map(self._project.file, _manifest_paths(self._project)[:_MAX_MANIFESTS]))
            return [(file, self.manifest(*file)) for file in files]

    @property
    def own(self) -> list[tuple[File, Package]]:
        """The names and versions of the project's own packages, those nearest the root first."""
        return [(file, manifest.package) for file, manifest in self.today if manifest.package]

    @property
    def installers(self) -> list[Installer]:
        """In the order of `today`. Most edits to a manifest leave them as they are."""
        self._asked.key(PROGRAMS)
        return [_installer(file.path, manifest) for file, manifest in self._today]

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[File, Dependency]]]:
        found: dict[str, list[tuple[File, Dependency]]] = defaultdict(list)
        for file, manifest in self._today:
            for dependency in manifest.dependencies:
                for key in _found_by(dependency):
                    found[key].append((file, dependency))
        return found

    def named(self, name: str) -> list[tuple[File, Dependency]]:
        whole, short = package_key(name), f"~{short_key(name)}"
        self._asked.key(named_key("dependency", whole))
        self._asked.key(named_key("dependency", short))
        return self._by_key.get(whole) or self._by_key.get(short, [])

    def family(self, name: str) -> list[tuple[File, Dependency]]:
        """The packages that carry a product's name, as `spring-boot-starter-web` does that of Spring Boot."""
        key = short_key(name)
        everything = ((file, dependency) for file, manifest in self.today for dependency in manifest.dependencies)
        return [entry for entry in everything if len(key) > 3 and key in _runs_of_words(entry[1].name)]

    def locked(self, name: str) -> Iterator[str]:
        self._asked.key(MANIFESTS)
        for file in self._lock_files:
            yield from _locked(self._project.files, file, name)

    @cached_property
    def _lock_files(self) -> list[File]:
        with self._asked.apart():
            paths = (path for path in self._project.tree.blobs if is_lock_file(path) and not is_borrowed(path))
            return [file for path in paths if (file := self._project.file(path))][:20]

    def changes_with(self, name: str) -> list[FileChange]:
        """The changes to manifests that may have held a name, however it is punctuated, newest first."""
        self._asked.key(MANIFESTS)
        project, key = self._project, _squeezed(name.encode())
        # Whatever a manifest held is still in it, or some change dropped it.
        paths = {change.path for change in self.changes_dropping(name)}
        paths |= {file.path for file in self._edited_files if _mentions(project.files, key, file)}
        changes = (change for change in self._changes if change.path in paths)
        return [change for change in changes if _mentions(project.files, key, File(change.path, change.old))]

    def changes_dropping(self, name: str) -> list[FileChange]:
        """Those of them that took away a line with the name."""
        key, (text, ends) = _squeezed(name.encode()), self._dropped
        self._asked.key(part_key("dropped", key.decode("latin-1")))
        self._asked.key(MANIFESTS if b"\n" in key or _has_too_many_changes(self._project) else MANY_DECLARATIONS)
        self._asked.doubts += self._lacks_versions
        found, at = [], text.find(key)
        while 0 <= at < len(text):
            index = bisect_right(ends, at)
            found.append(self._changes[index])
            at = text.find(key, ends[index])
        return found

    @cached_property
    def _changes(self) -> list[FileChange]:
        history = self._project.history
        with self._asked.apart():
            paths = _manifests_among(history.paths.files, self._project)
            every = (change for path in paths for change in history.changes_of(path))
            in_sight = filter(self._project.is_in_sight, every)
            return sorted(change for change in in_sight if len(change.old) > 1)[:_MAX_CHANGES]

    @cached_property
    def _edited_files(self) -> list[File]:
        blobs, paths = self._project.tree.blobs, {change.path: None for change in self._changes}
        with self._asked.apart():
            return [File(path, blobs[path]) for path in paths if path in blobs]

    @cached_property
    def _dropped(self) -> tuple[bytes, list[int]]:
        """The lines that the changes dropped, squeezed, and where those of each change end."""
        files = self._project.files
        with self._asked.apart() as footprint:
            changes = self._changes
            files.readable({blob: None for change in changes for blob in (change.old, change.new) if len(blob) > 1})
            texts = [_with_its_name(each.path, _dropped_lines(files, each.old, each.new)) for each in changes]
        self._lacks_versions = footprint.has_doubts
        return b"".join(texts), list(accumulate(map(len, texts)))

    def on_branches(self) -> Iterator[tuple[str, File]]:
        for branch, files in self._project.history.other_branches:
            yield from ((branch, File(path, blob)) for path, blob in files.items() if _counts(path))


@stored
def _manifest(files: Files, path: str, blob: str) -> Manifest:
    return read_manifest(path, files.content(blob))


@kept
def _package_keys(files: Files, path: str, blob: str) -> frozenset[str]:
    libraries = (each for each in _manifest(files, path, blob).dependencies if each.ecosystem not in ("tool", "image"))
    return frozenset().union(*map(keys_of, libraries))


@stored
def _locked(files: Files, file: File, name: str) -> list[str]:
    return list(locked_versions(file.path, files.content(file.blob), name))


@stored
def _mentions(files: Files, key: bytes, file: File) -> bool:
    return key in _squeezed(b"%b\n%b" % (name_of(file.path).encode(), files.content(file.blob)[:_MAX_MANIFEST_BYTES]))


@stored
def _dropped_lines(files: Files, old: str, new: str) -> bytes:
    return _lines_lost(files.content(old), files.content(new))


def _lines_lost(old: bytes, new: bytes) -> bytes:
    before, after = (content[:_MAX_MANIFEST_BYTES].splitlines() for content in (old, new))
    return _squeezed(b"\n".join(filterfalse(set(after).__contains__, before)))


def _with_its_name(path: str, lines: bytes) -> bytes:
    """Its name is all that a version file says of its tool."""
    return b"%b\n%b\n" % (_squeezed(name_of(path).encode()), lines)


def declaration_keys(path: str, old: bytes | None, new: bytes | None) -> set[int]:
    """Of the questions whose answers an edit may alter. None is no file."""
    if not _counts(path):
        return {MANIFESTS} if is_lock_file(path) else set()
    versions = [read_manifest(path, content) for content in (old, new) if content is not None]
    names = {name for manifest in versions for each in manifest.dependencies for name in _found_by(each)}
    keys = {MANIFESTS, *(named_key("dependency", name) for name in names)}
    lost = _with_its_name(path, _lines_lost(old or b"", new or b""))
    keys |= part_keys("dropped", lost.decode("latin-1")) if len(lost) <= _MAX_KEYED_BYTES else {MANY_DECLARATIONS}
    installs_the_same = len(versions) == 2 and _installer(path, versions[0]) == _installer(path, versions[1])
    return keys if installs_the_same else keys | {PROGRAMS}


def declaration_limits(project: Project) -> tuple[list[str], bool]:
    """The manifests that are left out, and whether any changes are. No key stands for those."""
    return _manifest_paths(project)[_MAX_MANIFESTS:], _has_too_many_changes(project)


@once_a_task
def _has_too_many_changes(project: Project) -> bool:
    """Then each new one may push an old one out."""
    log = project.history.log
    count = sum(1 for path in _manifests_among(log.paths, project) for _ in log.edits_of(path))
    return count + sum(map(_counts, project.history.uncommitted)) > _MAX_CHANGES


@once_a_task
def _manifest_paths(project: Project) -> list[str]:
    paths = _manifests_among(project.tree.blobs, project)
    return sorted(paths, key=lambda path: (is_test(path), path.count("/"), path))


def _manifests_among(paths: Collection[str], project: Project) -> Iterator[str]:
    return filter(project.kept.by_path(_counts, paths).__getitem__, paths)


def _found_by(dependency: Dependency) -> set[str]:
    names = (dependency.name, *dependency.aliases, _as_product(dependency.name))
    return keys_of(dependency) | {f"~{short_key(name)}" for name in names}


def _installer(path: str, manifest: Manifest) -> Installer:
    programs = [each.name for each in manifest.choices if each.sort == "program"]
    return Installer(path, manifest.package.name if manifest.package else None, programs)


def _counts(path: str) -> bool:
    return is_manifest(path) and not is_borrowed(path)


def _as_product(name: str) -> str:
    """`@sveltejs/kit` is SvelteKit."""
    scope, _, package = name.partition("/")
    return scope.removesuffix("js") + package if name.startswith("@") else name


def _squeezed(text: bytes) -> bytes:
    return text.lower().translate(None, _SEPARATORS)


@lru_cache(maxsize=4096)
def _runs_of_words(name: str) -> set[str]:
    words = re.findall(r"[a-z0-9]+", name.lower())[:12]
    return {"".join(words[start:end]) for start in range(len(words)) for end in range(start + 1, len(words) + 1)}
