"""`git add --all` and `git commit` without their two processes, for a repository in which nothing is unusual."""

import os
import struct
import zlib
from hashlib import sha1
from pathlib import Path

# Beyond this git is quicker, since it reads only the files that have changed.
_MAX_FILES = 80
_USUAL_ENTRIES = {"HEAD", "config", "branches", "hooks", "info", "objects", "refs", "logs", "index"}


class _UnusualError(Exception):
    pass


class LooseWriter:
    """For a new repository. It gives way to git for good once git has written the index."""

    def __init__(self, work_tree):
        self._work_tree, self._git_dir = work_tree, work_tree / ".git"
        self._config, self._index = self._read("config"), None

    def commit(self, message, signature):
        """The commit's id, or None where it takes git to make it."""
        if not (message and message.isprintable() and message == message.strip() and self._is_as_left()):
            return None
        try:
            files = []
            listing = _list(self._work_tree, "", files)
        except _UnusualError:
            return None
        branch = self._read("HEAD").decode().removeprefix("ref: ").strip()
        parent = (self._read(branch) or b"").decode().strip()
        blobs = {path: self._store(b"blob", Path(entry).read_bytes()) for path, entry in files}
        lines = [f"tree {self._store_tree(listing, blobs).hex()}", *([f"parent {parent}"] if parent else [])]
        lines += [f"author {signature}", f"committer {signature}", "", message, ""]
        commit = self._store(b"commit", "\n".join(lines).encode()).hex()
        self._index = _index_of(files, blobs)
        self._replace("index", self._index)
        self._replace(branch, f"{commit}\n".encode())
        move = f"{parent or '0' * 40} {commit} {signature}\tcommit{'' if parent else ' (initial)'}: {message}\n"
        for log in ("logs/HEAD", f"logs/{branch}"):
            self._replace(log, (self._read(log) or b"") + move.encode())
        return commit

    def _is_as_left(self):
        return (
            (self._read("config"), self._read("index")) == (self._config, self._index)
            and self._read("HEAD").startswith(b"ref: ")
            and _USUAL_ENTRIES.issuperset(os.listdir(self._git_dir))  # noqa: PTH208
            and not any(os.listdir(f"{self._git_dir}/{each}") for each in ("hooks", "info", "objects/pack"))  # noqa: PTH208
            and not Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git").exists()
        )

    def _read(self, name):
        try:
            return (self._git_dir / name).read_bytes()
        except OSError:
            return None

    def _replace(self, name, content, mode=0o666):
        """At one stroke, since a server may be reading."""
        draft, target = self._git_dir / "draft", self._git_dir / name
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)

    def _store(self, kind, content):
        whole = b"%b %d\0%b" % (kind, len(content), content)
        object_id = sha1(whole).digest()
        name = f"objects/{object_id[:1].hex()}/{object_id[1:].hex()}"
        if not os.access(f"{self._git_dir}/{name}", os.F_OK):
            self._replace(name, zlib.compress(whole, 1), 0o444)
        return object_id

    def _store_tree(self, listing, blobs):
        rows = (
            b"40000 %b\0%b" % (entry.name.encode(), self._store_tree(below, blobs))
            if below
            else b"%o %b\0%b" % (_mode_of(entry), entry.name.encode(), blobs[path])
            for path, entry, below in listing
        )
        return self._store(b"tree", b"".join(rows))


def _list(folder, prefix, files):
    """Rows of a path, its entry and the rows below it, in git's order. Each file is also added to `files`."""
    rows = []
    for entry in sorted(os.scandir(folder), key=lambda each: each.name + "/" * each.is_dir(follow_symlinks=False)):
        if (path := prefix + entry.name) == ".git":
            continue
        is_gits_own = entry.name.lower().startswith(".git") and entry.name != ".github"
        if is_gits_own or not path.isascii() or len(files) > _MAX_FILES:
            raise _UnusualError
        if entry.is_file(follow_symlinks=False):
            files.append((path, entry))
            rows.append((path, entry, None))
        elif not entry.is_dir(follow_symlinks=False):
            raise _UnusualError
        elif below := _list(entry, f"{path}/", files):
            rows.append((path, entry, below))
    return rows


def _mode_of(entry):
    return 0o100755 if entry.stat().st_mode & 0o100 else 0o100644


def _index_of(files, blobs):
    """Version 2 of gitformat-index(5)."""
    index = struct.pack(">4sII", b"DIRC", 2, len(files))
    for path, entry in files:
        stat = entry.stat()
        numbers = (*divmod(stat.st_ctime_ns, 10**9), *divmod(stat.st_mtime_ns, 10**9), stat.st_dev, stat.st_ino)
        numbers += (_mode_of(entry), stat.st_uid, stat.st_gid, stat.st_size)
        row = struct.pack(">10I20sH", *(each & 0xFFFFFFFF for each in numbers), blobs[path], len(path)) + path.encode()
        index += row + bytes(8 - len(row) % 8)
    return index + sha1(index).digest()
