"""What a project's manifests declare, today and in history."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse

from analysis.kept import kept, stored
from analysis.manifests import Dependency, Manifest, Package, is_lock_file, is_manifest, locked_versions, read_manifest
from analysis.repository.files import File, Files
from analysis.repository.history import FileChange
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed, is_test
from analysis.repository.tree import name_of

_MAX_MANIFESTS = 400
_MAX_CHANGES = 3000
_MAX_MANIFEST_BYTES = 128 << 10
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


class Declarations:
    def __init__(self, project: Project) -> None:
        self._project = project

    def manifest(self, path: str, blob: str) -> Manifest:
        return _manifest(self._project.files, path, blob)

    def package_keys(self, path: str, blob: str) -> frozenset[str]:
        """Of the libraries that it declares, as opposed to tools and images."""
        return _package_keys(self._project.files, path, blob)

    @cached_property
    def today(self) -> list[tuple[File, Manifest]]:
        """Those nearest the root first."""
        paths = sorted(
            filter(_counts, self._project.tree.blobs), key=lambda path: (is_test(path), path.count("/"), path)
        )
        files = filter(None, map(self._project.file, paths[:_MAX_MANIFESTS]))
        return [(file, self.manifest(*file)) for file in files]

    @cached_property
    def own(self) -> list[tuple[File, Package]]:
        """The names and versions of the project's own packages, those nearest the root first."""
        return [(file, manifest.package) for file, manifest in self.today if manifest.package]

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[File, Dependency]]]:
        found: dict[str, list[tuple[File, Dependency]]] = defaultdict(list)
        for file, manifest in self.today:
            for dependency in manifest.dependencies:
                names = (dependency.name, *dependency.aliases, _as_product(dependency.name))
                for key in keys_of(dependency) | {f"~{short_key(name)}" for name in names}:
                    found[key].append((file, dependency))
        return found

    def named(self, name: str) -> list[tuple[File, Dependency]]:
        return self._by_key.get(package_key(name)) or self._by_key.get(f"~{short_key(name)}", [])

    def family(self, name: str) -> list[tuple[File, Dependency]]:
        """The packages that carry a product's name, as `spring-boot-starter-web` does that of Spring Boot."""
        key = short_key(name)
        everything = ((file, dependency) for file, manifest in self.today for dependency in manifest.dependencies)
        return [entry for entry in everything if len(key) > 3 and key in _runs_of_words(entry[1].name)]

    def locked(self, name: str) -> Iterator[str]:
        for file in self._lock_files:
            yield from _locked(self._project.files, file, name)

    @cached_property
    def _lock_files(self) -> list[File]:
        paths = (path for path in self._project.tree.blobs if is_lock_file(path) and not is_borrowed(path))
        return [file for path in paths if (file := self._project.file(path))][:20]

    def changes_with(self, name: str) -> list[FileChange]:
        """The changes to manifests that may have held a name, however it is punctuated, newest first."""
        project, key = self._project, _squeezed(name.encode())
        # Whatever a manifest held is still in it, or some change dropped it.
        paths = {change.path for change in self.changes_dropping(name)}
        paths |= {file.path for file in self._edited_files if _mentions(project.files, key, file)}
        changes = (change for change in self._changes if change.path in paths)
        return [change for change in changes if _mentions(project.files, key, File(change.path, change.old))]

    def changes_dropping(self, name: str) -> list[FileChange]:
        """Those of them that took away a line with the name."""
        key, (text, ends) = _squeezed(name.encode()), self._dropped
        found, at = [], text.find(key)
        while 0 <= at < len(text):
            index = bisect_right(ends, at)
            found.append(self._changes[index])
            at = text.find(key, ends[index])
        return found

    @cached_property
    def _changes(self) -> list[FileChange]:
        history = self._project.history
        every = (change for path in filter(_counts, history.paths.files) for change in history.changes_of(path))
        return sorted(change for change in every if len(change.old) > 1)[:_MAX_CHANGES]

    @cached_property
    def _edited_files(self) -> list[File]:
        blobs = self._project.tree.blobs
        return [File(path, blobs[path]) for path in {change.path: None for change in self._changes} if path in blobs]

    @cached_property
    def _dropped(self) -> tuple[bytes, list[int]]:
        """The lines that the changes dropped, squeezed, and where those of each change end."""
        files = self._project.files
        files.readable({blob: None for change in self._changes for blob in (change.old, change.new) if len(blob) > 1})
        # Its name is all that a version file says of its tool.
        texts = [
            b"%b\n%b\n" % (_squeezed(name_of(each.path).encode()), _dropped_lines(files, each.old, each.new))
            for each in self._changes
        ]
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
    before, after = (files.content(blob)[:_MAX_MANIFEST_BYTES].splitlines() for blob in (old, new))
    return _squeezed(b"\n".join(filterfalse(set(after).__contains__, before)))


def bears_on_declarations(path: str) -> bool:
    """`Declarations` reads these once for all who ask, and no others."""
    return _counts(path) or is_lock_file(path)


@lru_cache(maxsize=1 << 16)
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
