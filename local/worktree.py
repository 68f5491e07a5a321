"""Capture how a work tree differs from its HEAD, as an overlay."""

import hashlib
import os
import re
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from analysis.inputs import Overlay, OverlayFile
from analysis.languages.registry import is_unsupported_source, language_of
from analysis.manifests import is_manifest
from analysis.overlays import MAX_CONTENT_BYTES, MAX_PATHS, make_overlay
from analysis.pinning import Repository
from analysis.repository.objects import decode_path
from analysis.repository.tree import path_patterns
from hosts.work_tree import WorkTreeFolder
from local.alongside import alongside
from local.ignored_notes import TOP_NOTES
from local.racy_index import compare_sparingly
from stilltrue.conventions import CLAUDE
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from stilltrue.imports import follow_imports
from stilltrue.notes import USUAL_NOTES, is_usual_note

MAX_FILE_BYTES = 4 << 20
NOT_SENT = "untracked_not_sent"
SUBMODULE_MODE = b"160000"

_ENVIRONMENT_EXAMPLE = re.compile(r"\.env\b[^/]*\.(example|sample|template|dist)$")
_SECRET_NAME = re.compile(
    r"\.env(?!.*\.(example|sample|template|dist)$)(rc|\..*)?|.*\.(env|pem|key|p12|pfx|jks|tfvars)|id_(rsa|ecdsa|ed25519)"
    r"|\.(netrc|npmrc|pypirc)|(.*[._-])?(secrets?|credentials?|service[_-]?account)([._-].*)?\.(json|ya?ml|toml|ini)",
    re.IGNORECASE,
)


class _Suspect(NamedTuple):
    """A path that may differ from HEAD. `committed` is its blob there; `staged`, a blob that git vouches for."""

    tracked: bool
    committed: str | None = None
    staged: str | None = None
    submodule: bool = False
    in_index: bool = True


def capture_overlay(
    repository: Repository, note_globs: Sequence[str] = (), sent: Sequence[Path] | None = None, mark: Path | None = None
) -> Overlay | None:
    """The difference from `repository.head`, or None where there is none.

    Overlays are stored, so an untracked file is opened only if it is source, a manifest, a note that
    `note_globs` selects or Markdown that a note imports. Any other is recorded by name, as is one that is binary, too
    large or named like a secret. For a server, `sent` has the only places where an untracked file may be opened.
    `mark` is a file in which to remember what `racy_index.py` learns.
    """
    if repository.work_tree is None:
        return None
    tree = _WorkTree(repository, repository.work_tree)
    suspects, deleted = tree.list_suspects(mark)
    refuse_too_many(len(suspects) + len(deleted))
    files: dict[str, OverlayFile] = {}
    room = MAX_CONTENT_BYTES
    loose = [decode_path(path) for path, suspect in suspects.items() if not suspect.tracked]
    imported = _imported(repository.work_tree, list(filter(_is_markdown, loose))) if note_globs else set()
    # Tracked files first: they matter most where room runs out.
    for raw_path, suspect in sorted(tree.drop_unchanged(suspects).items(), key=lambda e: (not e[1].tracked, e[0])):
        path = decode_path(raw_path)
        wanted = suspect.tracked or path in imported or _is_wanted(path, tuple(note_globs))
        is_sent = sent is None or suspect.in_index or any(map((repository.work_tree / path).is_relative_to, sent))
        if reason := unopened(path, is_submodule=suspect.submodule):
            file: OverlayFile | None = OverlayFile(None, skipped=reason)
        elif not is_sent:
            file = OverlayFile(None, skipped=NOT_SENT if wanted else "not_source")
        else:
            file = tree.read(raw_path, suspect, room, wanted=wanted)
        if file is not None:
            files[path] = file
            room -= len(file.content or b"")
        elif suspect.committed:
            deleted.add(raw_path)
    gone = [path for path in map(decode_path, deleted) if path not in files]
    return make_overlay(files, gone) if files or gone else None


def refuse_too_many(paths: int) -> None:
    if paths > MAX_PATHS:
        advice = "Add generated folders to .gitignore, or check a commit as PATH@HEAD."
        raise StilltrueError("overlay_too_large", f"Over {MAX_PATHS:,} files are uncommitted. {advice}", status=413)


def unopened(path: str, *, is_submodule: bool) -> str | None:
    """Why a file is recorded by name alone, whatever it holds."""
    return "submodule" if is_submodule else "secret" if _SECRET_NAME.fullmatch(path.rpartition("/")[2]) else None


def oversized(size: int, room: int) -> str | None:
    return "too_large" if size > MAX_FILE_BYTES else "overlay_limit" if size > room else None


def captured(path: str, content: bytes, *, is_link: bool) -> OverlayFile:
    """UTF-16 is full of NUL bytes. It is kept, so that it is reported as it would be once committed."""
    is_text = b"\0" not in content[:8000] or content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or _is_markdown(path)
    return OverlayFile(content, symlink=is_link) if is_text else OverlayFile(None, skipped="binary")


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdc", ".mdx", ".markdown"))


def _imported(root: Path, paths: Sequence[str]) -> set[str | None]:
    """What the notes in the folders above these files import. Other Markdown may be a diary, or an agent's memory."""
    folder, above = WorkTreeFolder(root), {parent for path in paths for parent in PurePosixPath(path).parents}
    importers = filter(None, (folder.real(str(parent / name)) for parent in sorted(above) for name in TOP_NOTES))
    return {each.real for each in follow_imports(folder, importers, CLAUDE.import_hops)}.intersection(paths)


def _is_wanted(untracked_path: str, note_globs: tuple[str, ...]) -> bool:
    tests = (language_of, is_unsupported_source, is_manifest, _ENVIRONMENT_EXAMPLE.search)
    return any(test(untracked_path) for test in tests) or _note_matcher(note_globs)(untracked_path)


@lru_cache(maxsize=4)
def _note_matcher(note_globs: tuple[str, ...]) -> Callable[[str], bool]:
    """The usual globs need no pathspec, which is slow to load."""
    if note_globs == USUAL_NOTES:
        return is_usual_note
    return path_patterns(note_globs).match_file


def _blob_id(content: bytes, like: str) -> str:
    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0%b" % (len(content), content)).hexdigest()


class _WorkTree:
    def __init__(self, repository: Repository, root: Path) -> None:
        if any("=" in driver for driver in repository.filter_drivers):
            advice = "It cannot be switched off, so check a commit as PATH@HEAD."
            raise StilltrueError("unsafe_repository", f"A git filter of {root} has '=' in its name. {advice}")
        self._root = root
        self._head, self._index = repository.head, repository.git_dir / "index"
        # Even plumbing runs a clean filter on a file that is as new as the index, so every driver is switched off.
        self._options = [f"--git-dir={repository.git_dir}", f"--work-tree={root}"]
        for driver in repository.filter_drivers:
            for setting in ("clean=", "process=", "required=false"):
                self._options += ["-c", f"filter.{driver}.{setting}"]

    def _git(self, *arguments: str, stdin: bytes = b"", user_config: bool = False) -> bytes:
        return run_git(*self._options, *arguments, cwd=self._root, stdin=stdin, user_config=user_config).stdout

    def _compare(self, index: str | None) -> bytes:
        command = ("diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty", self._head, "--")
        return run_git(*self._options, *command, cwd=self._root, index=index).stdout

    def list_suspects(self, mark: Path | None) -> tuple[dict[bytes, _Suspect], set[bytes]]:
        """What the index's stat data cannot vouch for, and what is deleted."""
        suspects: dict[bytes, _Suspect] = {}
        removed: dict[bytes, str] = {}
        untracked = alongside(partial(self._git, "ls-files", "-z", "--others", "--exclude-standard", user_config=True))
        changes = compare_sparingly(self._compare, self._index, mark) if mark else self._compare(None)
        parts = changes.split(b"\0")
        for header, path in zip(parts[:-1:2], parts[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, status = header[1:].split()
            committed, staged = (blob.decode() if blob.strip(b"0") else None for blob in (old_id, new_id))
            if status == b"D":
                removed[path] = old_id.decode()
            elif not old_mode == new_mode == SUBMODULE_MODE:
                suspects[path] = _Suspect(True, committed, staged, submodule=new_mode == SUBMODULE_MODE)
        for entry in untracked().split(b"\0")[:-1]:
            path = entry.rstrip(b"/")
            committed = removed.pop(path, None)
            suspects[path] = _Suspect(committed is not None, committed, submodule=entry.endswith(b"/"), in_index=False)
        return suspects, set(removed)

    def drop_unchanged(self, suspects: dict[bytes, _Suspect]) -> dict[bytes, _Suspect]:
        """Leave out files that were only touched, or that differ only by what a checkout does to them."""
        changed = {path: suspect for path, suspect in suspects.items() if not self._matches_commit(path, suspect)}
        edited = b"".join(path + b"\0" for path, suspect in changed.items() if suspect.committed)
        if not edited:
            return changed
        attributes = ("filter", "ident", "working-tree-encoding")
        answers = self._git("check-attr", "-z", "--stdin", *attributes, stdin=edited).split(b"\0")
        for path, attribute, value in zip(answers[:-1:3], answers[1::3], answers[2::3], strict=True):
            if value in (b"unspecified", b"unset") or path not in changed:
                continue
            if attribute == b"filter":
                # The commit holds a pointer or ciphertext. What is on disk is of no use, or not ours to upload.
                if value == b"lfs" or b"crypt" in value:
                    del changed[path]
            elif (content := self._content(path)) is not None:
                stored = self._git("hash-object", "--stdin", f"--path={os.fsdecode(path)}", stdin=content)
                if stored.decode().strip() == changed[path].committed:
                    del changed[path]
        return changed

    def _matches_commit(self, path: bytes, suspect: _Suspect) -> bool:
        if suspect.committed is None or suspect.submodule:
            return False
        if suspect.staged:
            return suspect.staged == suspect.committed
        content = self._content(path, limit=MAX_CONTENT_BYTES)
        return content is not None and any(
            _blob_id(form, suspect.committed) == suspect.committed
            for form in (content, content.replace(b"\r\n", b"\n"))
        )

    def _content(self, path: bytes, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """A regular file's bytes or a link's target; None for anything else, or anything over `limit`."""
        location = self._root / os.fsdecode(path)
        try:
            status = location.lstat()
            if stat.S_ISLNK(status.st_mode):
                return os.readlink(bytes(location))  # noqa: PTH115 - a Path would tidy the target
            if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
                return None
            with os.fdopen(os.open(location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(status.st_size)
        except OSError:
            return None

    def read(self, path: bytes, suspect: _Suspect, room: int, *, wanted: bool) -> OverlayFile | None:
        """None where the file is not there after all."""
        try:
            status = (self._root / os.fsdecode(path)).lstat()
        except (FileNotFoundError, NotADirectoryError):
            # A merge can stage a file that a sparse checkout keeps off the disk.
            return OverlayFile(None, skipped="not_checked_out") if suspect.staged else None
        except OSError:
            return OverlayFile(None, skipped="unreadable")
        is_link = stat.S_ISLNK(status.st_mode)
        if not wanted and not is_link:
            return OverlayFile(None, skipped="not_source")
        if reason := oversized(status.st_size, room):
            return OverlayFile(None, skipped=reason)
        content = self._content(path, limit=min(MAX_FILE_BYTES, room))
        if content is None:
            return OverlayFile(None, skipped="unreadable")
        return captured(decode_path(path), content, is_link=is_link)
