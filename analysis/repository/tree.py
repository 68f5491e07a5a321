"""The files of one revision, and finding them by the ends of their paths."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from collections.abc import Set as AbstractSet
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from analysis.asked import ANYTHING, EXTENSIONS, PATHS, Asked, named_key, part_key, part_keys, path_key
from analysis.inputs import Overlay
from analysis.kept import Kept
from analysis.repository.objects import MISSING, GitObjects, algorithm_of, decode_path, object_id_of
from stilltrue.errors import StilltrueError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_FEW_STARS = 4
SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"

PathTest = Callable[[str], bool]
_KEY_OF_SORT: dict[PathTest, int] = {}


def name_of(path: str) -> str:
    return path[path.rfind("/") + 1 :]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


@lru_cache(maxsize=1 << 16)
def stem_of(path: str) -> str:
    return name_of(path).rsplit(".", 1)[0]


@lru_cache(maxsize=1 << 16)
def extension_of(path: str) -> str:
    stem, _, extension = name_of(path).rpartition(".")
    return extension.lower() if stem else ""


def path_patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Like git, passes over a pattern that is malformed."""
    from pathspec import GitIgnoreSpec  # slow to import, and many checks never need it
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns, may_backtrack = [], False
    for line in filter(None, lines):
        may_backtrack |= line.count("*") > _FEW_STARS
        with suppress(ValueError, re.error):
            patterns.append(GitIgnoreSpecPattern(line))
    # Python's `re` starts sooner, but takes exponential time over many stars.
    return GitIgnoreSpec(patterns, backend="re2" if may_backtrack else "simple")


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def sort_of_path(is_of_sort: PathTest) -> PathTest:
    """Marks a test for `PathIndex.of_sort`. It must depend on nothing but the path."""
    _KEY_OF_SORT[is_of_sort] = named_key("sort", f"{is_of_sort.__module__}.{is_of_sort.__qualname__}")
    return is_of_sort


@lru_cache(maxsize=1 << 16)
def _ending_key(ending: str) -> int:
    """For which files and folders end in these segments, and in what order."""
    return named_key("ending", _composed(ending))


class _WatchedFolders(AbstractSet[str]):
    def __init__(self, folders: set[str], asked: Asked) -> None:
        self._folders, self._asked = folders, asked

    def __contains__(self, path: object) -> bool:
        self._asked.key(_ending_key(str(path)))
        return path in self._folders

    def __iter__(self) -> Iterator[str]:
        self._asked.key(PATHS)
        return iter(self._folders)

    def __len__(self) -> int:
        self._asked.key(PATHS)
        return len(self._folders)


class PathIndex:
    """Paths and the folders above them. Accents match whether they are composed or not.

    Every question is noted. Whoever asks for all `files` or `stems` is asked again when any path comes or goes.
    """

    __hash__ = None  # type: ignore[assignment]  # `lru_cache` would hide what was asked; `once_a_task` does not

    def __init__(self, files: Iterable[str], kept: Kept) -> None:
        self.kept = kept
        self._files = sorted(files)
        self._folders: set[str] = set()
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            folder, _, name = path.rpartition("/")
            self._by_name[_composed(name)].append(path)
            while folder and folder not in self._folders:
                self._folders.add(folder)
                self._by_name[_composed(name_of(folder))].append(folder)
                folder = folder_of(folder)

    @property
    def files(self) -> list[str]:
        self.kept.asked.key(PATHS)
        return self._files

    @property
    def folders(self) -> AbstractSet[str]:
        return _WatchedFolders(self._folders, self.kept.asked)

    def named(self, name: str) -> list[str]:
        self.kept.asked.key(_ending_key(name))
        return self._named(name)

    def _named(self, name: str) -> list[str]:
        return self._by_name.get(_composed(name), [])

    def exactly(self, path: str) -> str | None:
        self.kept.asked.key(_ending_key(path))
        return next((found for found in self._named(name_of(path)) if _composed(found) == _composed(path)), None)

    def ending_in(self, suffix: str) -> list[str]:
        self.kept.asked.key(_ending_key(suffix))
        ending = "/" + _composed(suffix)
        return [found for found in self._named(name_of(suffix)) if ("/" + _composed(found)).endswith(ending)]

    def with_stem(self, stem: str) -> list[str]:
        self.kept.asked.key(named_key("stem", stem))
        return self._by_stem.get(stem, [])

    @property
    def stems(self) -> list[str]:
        self.kept.asked.key(PATHS)
        return list(self._by_stem)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            by_stem[stem_of(path)].append(path)
        return by_stem

    @property
    def extensions(self) -> set[str]:
        self.kept.asked.key(EXTENSIONS)
        return self._extensions

    @cached_property
    def _extensions(self) -> set[str]:
        return {extension_of(path) for path in self._files} - {""}

    def under(self, folder: str) -> list[str]:
        self.kept.asked.key(named_key("under", folder))
        return self._files[bisect_left(self._files, f"{folder}/") : bisect_left(self._files, f"{folder}0")]

    def containing(self, part: str) -> list[str]:
        """The files with `part` anywhere in their path, and then such folders."""
        self.kept.asked.key(part_key("path", part))
        return [path for path in self._files if part in path] + sorted(path for path in self._folders if part in path)

    def of_sort(self, is_of_sort: PathTest) -> list[str]:
        """The files that pass a test marked `@sort_of_path`."""
        self.kept.asked.key(_KEY_OF_SORT[is_of_sort])
        return list(filter(is_of_sort, self._files))

    def keys_since(self, earlier_files: list[str]) -> set[int]:
        """Of the questions that an index of those files may have answered otherwise."""
        if earlier_files == self._files:
            return set()
        earlier = PathIndex(earlier_files, self.kept)
        files = set(self._files).symmetric_difference(earlier_files)
        keys = {PATHS, *(key for is_of_sort, key in _KEY_OF_SORT.items() if any(map(is_of_sort, files)))}
        if earlier._extensions != self._extensions:
            keys.add(EXTENSIONS)
        changed, above = files | (self._folders ^ earlier._folders), set()
        for path in files:
            keys.add(named_key("stem", stem_of(path)))
            while path := folder_of(path):
                above.add(path)
        keys.update(named_key("under", folder) for folder in above)
        # A folder stands among its namesakes where its first file does.
        for name in set(map(name_of, above)):
            then, now = ([path for path in index._named(name) if path not in changed] for index in (earlier, self))
            if then != now:
                changed.update(now)
        for path in changed:
            segments = path.split("/")
            keys.update(_ending_key("/".join(segments[start:])) for start in range(len(segments)))
            keys |= part_keys("path", path)
        return keys


def kept_index(kept: Kept, purpose: str, files: Iterable[str]) -> PathIndex:
    """Many commits add and remove no file, and then the last task's index still serves."""
    last: dict[str, PathIndex] = kept.answers["path indexes"]
    paths = sorted(files)
    if purpose not in last or last[purpose]._files != paths:
        last[purpose] = PathIndex(paths, kept)
    return last[purpose]


class WatchedBlobs(dict[str, str]):
    """Notes whose blob is asked for, and which paths are."""

    def __init__(self, blobs: dict[str, str], asked: Asked) -> None:
        super().__init__(blobs)
        self._asked = asked

    def __getitem__(self, path: str) -> str:
        self._asked.key(path_key(path))
        return super().__getitem__(path)

    def get(self, path: str, default: Any = None) -> Any:
        self._asked.key(path_key(path))
        return super().get(path, default)

    def __contains__(self, path: object) -> bool:
        self._asked.key(_ending_key(str(path)))
        return super().__contains__(path)

    def __iter__(self) -> Iterator[str]:
        self._asked.key(PATHS)
        return super().__iter__()

    def __len__(self) -> int:
        self._asked.key(PATHS)
        return super().__len__()

    def keys(self) -> Any:
        self._asked.key(PATHS)
        return super().keys()

    def items(self) -> Any:
        self._asked.key(ANYTHING)
        return super().items()

    def values(self) -> Any:
        self._asked.key(ANYTHING)
        return super().values()


class Tree(Struct, dict=True):
    """`blobs` maps each regular file to its blob id; `opaque`, every other entry to why it cannot be read.

    `links` maps each committed symbolic link to the blob that names its target.
    `uncommitted` holds the content of an overlay's blobs, and `edits` the committed blob of each path that it changes.
    """

    blobs: dict[str, str] = {}
    opaque: dict[str, str] = {}
    links: dict[str, str] = {}
    uncommitted: dict[str, bytes] = {}
    edits: dict[str, str | None] = {}

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex([*self.blobs, *self.opaque], Kept())

    def __contains__(self, path: str) -> bool:
        return path in self.blobs or path in self.opaque or path in self.paths.folders

    def opaque_above(self, path: str) -> str | None:
        """The link or the submodule that it lies in."""
        folders = ("/".join(path.split("/")[:depth]) for depth in range(1, path.count("/") + 1))
        return next((folder for folder in folders if folder in self.opaque), None)

    def is_in_submodule(self, path: str) -> bool:
        return self.opaque.get(self.opaque_above(path) or "") == "submodule"


def read_tree(objects: GitObjects, revision: str, overlay: Overlay | None = None, *, only: str = "") -> Tree:
    """`only` spares listing the rest where one path is all that matters."""
    paths = ["--", only] if only else []
    listing = objects.run("--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", revision, *paths)
    if listing.returncode:
        raise StilltrueError(MISSING, f"The tree of commit {revision} is missing from the repository, or damaged.")
    tree = Tree()
    for row in decode_path(listing.stdout).split("\0")[:-1]:
        header, _, path = row.partition("\t")
        mode, _, object_id = header.split()
        if mode in (SYMLINK_MODE, SUBMODULE_MODE):
            tree.opaque[path] = "symlink" if mode == SYMLINK_MODE else "submodule"
            if mode == SYMLINK_MODE:
                tree.links[path] = object_id
        else:
            tree.blobs[path] = object_id
    if overlay:
        _apply(overlay, tree, algorithm_of(revision))
    return tree


def _apply(overlay: Overlay, tree: Tree, algorithm: str) -> None:
    for path in overlay.deleted:
        tree.edits[path] = tree.blobs.pop(path, None)
        tree.opaque.pop(path, None)
    for path, file in overlay.files.items():
        committed = tree.blobs.pop(path, None)
        if file.symlink or file.content is None:
            tree.opaque[path] = "symlink" if file.symlink else file.skipped or "unreadable"
            continue
        blob = object_id_of(b"blob", file.content, algorithm)
        tree.opaque.pop(path, None)
        tree.blobs[path] = blob
        tree.uncommitted[blob] = file.content
        tree.edits[path] = committed
    tree.blobs = dict(sorted(tree.blobs.items()))
