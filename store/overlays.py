"""Overlays. Each file's bytes are stored once, and the overlay itself as a listing with digests in their place."""

import hashlib
import zlib
from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import Connection, select, update

from stilltrue.errors import StilltrueError
from store.access import lock_owner
from store.contents import Contents, Version
from store.database import now, upsert
from store.owner import Owner
from store.tables import overlays


def put_overlay(connection: Connection, owner: Owner, digest: str, content: bytes) -> None:
    """`content` is the overlay's canonical JSON."""
    lock_owner(connection, owner)
    if _touch(connection, owner, [digest]):
        return
    listing, files = msgspec.json.decode(content), {}
    for path, file in _with_content(listing).items():
        version = Version(path, msgspec.convert(file["content"], bytes))
        file["content"] = hashlib.sha256(version.content).hexdigest()
        files[file["content"]] = version
    Contents(connection, owner, "file").put(files)
    # An overlay does not say whose work tree it is of. One of its paths, the same one each time, mostly does.
    likeness = min([*listing["files"], *listing["deleted"]], key=lambda path: zlib.crc32(path.encode()), default="")
    Contents(connection, owner, "overlay").put({digest: Version(likeness, msgspec.json.encode(listing))})
    key = {"digest": digest, **owner.columns}
    upsert(connection, overlays, key | {"used_at": now(connection)}, key=list(key))


def read_overlay(connection: Connection, owner: Owner, digest: str) -> bytes:
    if (encoded := Contents(connection, owner, "overlay").get(digest)) is None:
        raise _unknown_overlay(digest)
    listing = msgspec.json.decode(encoded)
    files = _with_content(listing).values()
    stored = Contents(connection, owner, "file").get_many({file["content"] for file in files})
    for file in files:
        if file["content"] not in stored:  # the overlay was deleted between the two reads
            raise _unknown_overlay(digest)
        file["content"] = stored[file["content"]]
    return msgspec.json.encode(listing)


def use_overlays(connection: Connection, owner: Owner, digests: Collection[str]) -> None:
    """Checks that they exist, and keeps them for another retention period."""
    if digests and (missing := set(digests).difference(_touch(connection, owner, digests))):
        raise _unknown_overlay(min(missing))


def overlay_digests(connection: Connection, owner: Owner) -> set[str]:
    return set(connection.scalars(select(overlays.c.digest).where(owner.owns(overlays))))


def file_digests(connection: Connection, owner: Owner, digests: Collection[str]) -> set[str]:
    """Of every file that these overlays hold."""
    listings = (Contents(connection, owner, "overlay").get(digest) for digest in digests)
    return {
        file["content"]
        for listing in filter(None, listings)
        for file in _with_content(msgspec.json.decode(listing)).values()
    }


def _with_content(listing: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {path: file for path, file in listing["files"].items() if file.get("content") is not None}


def _touch(connection: Connection, owner: Owner, digests: Collection[str]) -> Collection[str]:
    used = update(overlays).where(owner.owns(overlays), overlays.c.digest.in_(digests))
    return connection.scalars(used.values(used_at=now(connection)).returning(overlays.c.digest)).all()


def _unknown_overlay(digest: str) -> StilltrueError:
    return StilltrueError("unknown_overlay", f"You have stored no work tree with the digest {digest[:64]}.", status=404)
