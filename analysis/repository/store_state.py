"""The files in which a repository keeps its objects. Nothing here runs git, or imports more than a command has."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

Listing = dict[bytes, tuple[int, int]]
"""Each file's size and time of change, by its path."""

_PACK_ENDINGS = (b".pack", b".idx", b".promisor")
_CHUNK_BYTES = 1 << 20


def common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    return (git_dir / os.fsdecode(_read(pointer).strip())).resolve()


def shallow_boundary(git_dir: Path) -> bytes:
    return _read(common_dir(git_dir) / "shallow")


def object_folders(git_dir: Path) -> list[Path]:
    """Its own, and those that it borrows from."""
    folders = [common_dir(git_dir) / "objects"]
    for folder in folders:
        for line in _read(folder / "info" / "alternates").splitlines():
            if line and not line.startswith(b"#") and (other := (folder / os.fsdecode(line)).resolve()) not in folders:
                folders.append(other)
    return folders


def list_store(git_dir: Path) -> Listing:
    listing = {}
    for folder in object_folders(git_dir):
        for part in _entries(os.fsencode(folder)):
            is_loose = len(part.name) == 2
            for entry in _entries(part.path) if is_loose or part.name == b"pack" else ():
                # Git writes to files of other names, and renames them when they are whole.
                if entry.name.isalnum() if is_loose else entry.name.endswith(_PACK_ENDINGS) and entry.name[:1] != b".":
                    with suppress(OSError):
                        status = entry.stat()
                        listing[entry.path] = status.st_size, status.st_mtime_ns
    return listing


def signature_of(listing: Listing, boundary: bytes) -> bytes:
    rows = sorted(b"%b %d %d" % (path, *status) for path, status in listing.items())
    return hashlib.sha256(b"\0".join([boundary, *rows])).digest()


def store_signature(git_dir: Path) -> bytes:
    """Changes whenever the repository gains, loses or alters an object, or its history is deepened or cut."""
    return signature_of(list_store(git_dir), shallow_boundary(git_dir))


def loose_object_at(path: bytes) -> str | None:
    *_, folder, name = path.split(b"/")
    return None if folder == b"pack" else os.fsdecode(folder + name)


def is_intact_pack(path: bytes, algorithm: str) -> bool:
    """A pack, like its index, ends in the hash of all that comes before."""
    digest = hashlib.new(algorithm)
    with suppress(OSError), Path(os.fsdecode(path)).open("rb") as pack:
        left = os.fstat(pack.fileno()).st_size - digest.digest_size
        while left > 0 and (chunk := pack.read(min(left, _CHUNK_BYTES))):
            digest.update(chunk)
            left -= len(chunk)
        return pack.read() == digest.digest()
    return False


def _entries(folder: bytes) -> list[os.DirEntry[bytes]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
