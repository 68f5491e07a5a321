"""An overlay as canonical bytes, and the digest that names it."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import msgspec

from analysis.inputs import Overlay, OverlayFile
from stilltrue.errors import StilltrueError

MAX_CONTENT_BYTES = 32 << 20
MAX_PATHS = 200_000


class _Serialised(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    files: dict[str, OverlayFile]
    deleted: tuple[str, ...]


def encode_overlay(overlay: Overlay) -> bytes:
    """Canonical JSON, whose SHA-256 is the overlay's digest."""
    return msgspec.json.encode(_Serialised(1, dict(sorted(overlay.files.items())), tuple(sorted(overlay.deleted))))


def make_overlay(files: dict[str, OverlayFile], deleted: Sequence[str] = ()) -> Overlay:
    unnamed = Overlay("", dict(sorted(files.items())), tuple(sorted(set(deleted))))
    return msgspec.structs.replace(unnamed, digest=hashlib.sha256(encode_overlay(unnamed)).hexdigest())


def decode_overlay(data: bytes) -> Overlay:
    """Refuses whatever `encode_overlay` would not have written for a captured work tree."""
    try:
        found = msgspec.json.decode(data, type=_Serialised)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise StilltrueError("invalid_overlay", f"The overlay cannot be read: {error}") from None
    paths = [*found.files, *found.deleted]
    if len(paths) > MAX_PATHS or sum(len(file.content or b"") for file in found.files.values()) > MAX_CONTENT_BYTES:
        limits = f"{MAX_PATHS:,} paths and {MAX_CONTENT_BYTES >> 20} MiB of content"
        raise StilltrueError("overlay_too_large", f"An overlay holds at most {limits}.", status=413)
    if any("\0" in path or {"", ".", "..", ".git"} & set(path.split("/")) for path in paths):
        raise StilltrueError("invalid_overlay", "The overlay names a path outside the work tree.")
    overlay = make_overlay(found.files, found.deleted)
    if overlay.digest != hashlib.sha256(data).hexdigest() or len(set(paths)) < len(paths):
        raise StilltrueError("invalid_overlay", "The overlay is not in canonical form.")
    return overlay
