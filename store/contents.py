"""Bytes that an owner has stored: each once, by digest, and where that is far smaller as a difference.

Versions of one thing, such as a path or a project's artifact, form a *series*. One row of it is whole, the *base*, and
later ones are differences from that row alone. A version that has drifted too far becomes the next base.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from stilltrue.compression import MIN_BASE_BYTES, compress, decompress
from store.access import lock_owner
from store.database import AnyRow
from store.owner import Owner
from store.tables import contents

Kind = Literal["note", "overlay", "file", "input", "artifact"]

_BATCH = 500
# A difference is kept while it takes less than this share of what its base takes.
_MAX_DRIFT = 1 / 3
_BASES = contents.alias("bases")


class Version(NamedTuple):
    """`of` names the thing that it is a version of. That is only a hint: a wrong one costs space."""

    of: str
    content: bytes


@dataclass(frozen=True)
class Contents:
    """One owner's, of one kind. Writing takes the owner's lock, which must come before any job's."""

    connection: Connection
    owner: Owner
    kind: Kind

    def get(self, digest: str) -> bytes | None:
        return self.get_many([digest]).get(digest)

    def get_many(self, digests: Collection[str]) -> dict[str, bytes]:
        """A row and its base come from one statement, since another process may be changing the base."""
        same = [_BASES.c[name] == contents.c[name] for name in ("workspace_id", "owner_id", "kind")]
        base = select(_BASES.c.body).where(*same, _BASES.c.digest == contents.c.base).scalar_subquery()
        return {
            digest: decompress(body, base_body and decompress(base_body))
            for which in self._among(digests)
            for digest, body, base_body in self.connection.execute(
                select(contents.c.digest, contents.c.body, base).where(which)
            )
        }

    def put(self, versions: Mapping[str, Version]) -> None:
        """By digest. Those that are there already cost nothing."""
        lock_owner(self.connection, self.owner)
        known = {
            digest
            for which in self._among(versions)
            for digest in self.connection.scalars(select(contents.c.digest).where(which))
        }
        new = [(digest, _series(each.of), each.content) for digest, each in versions.items() if digest not in known]
        for start in range(0, len(new), _BATCH):
            rows = self._encode(new[start : start + _BATCH])
            self.connection.execute(contents.insert().values(kind=self.kind, **self.owner.columns), rows)

    def keep_only(self, used: Collection[str], *, most_rewritten: int | None = None) -> bool:
        """Deletes every other row, leaving none of its bytes: a difference from one is first written anew.

        Returns False where that needs more than `most_rewritten`, and so another call.
        """
        lock_owner(self.connection, self.owner)
        rows = self.connection.execute(select(contents.c.digest, contents.c.series, contents.c.base).where(self._own))
        stored = rows.all()
        unused = {row.digest for row in stored}.difference(used)
        orphans = [row for row in stored if row.base in unused and row.digest not in unused]
        if orphans:
            for which in self._among(unused):
                self.connection.execute(update(contents).where(which, contents.c.base.is_(None)).values(series=None))
        for row in orphans[:most_rewritten]:
            [changed] = self._encode([(row.digest, row.series, self.get_many([row.digest])[row.digest])])
            self.connection.execute(update(contents).where(self._own, contents.c.digest == row.digest).values(changed))
        if most_rewritten is not None and len(orphans) > most_rewritten:
            return False
        for which in self._among(unused):
            self.connection.execute(delete(contents).where(which))
        return True

    def _encode(self, new: Sequence[tuple[str, str, bytes]]) -> list[dict[str, Any]]:
        """A row for each digest, series and content. A base that one of them replaces leaves its series."""
        current = (self._own, contents.c.base.is_(None))
        query = select(contents.c.series, contents.c.digest, contents.c.body).where(*current)
        query = query.where(contents.c.series.in_({series for _, series, _ in new}))
        bases = {row.series: row for row in self.connection.execute(query)}
        rows = [_row(digest, series, content, bases.get(series)) for digest, series, content in new]
        if replaced := {row["series"] for row in rows if row["base"] is None}.intersection(bases):
            self.connection.execute(
                update(contents).where(*current, contents.c.series.in_(replaced)).values(series=None)
            )
        return rows

    @property
    def _own(self) -> ColumnElement[bool]:
        return self.owner.owns(contents) & (contents.c.kind == self.kind)

    def _among(self, digests: Collection[str]) -> Iterator[ColumnElement[bool]]:
        listed = list(digests)
        for start in range(0, len(listed), _BATCH):
            yield self._own & contents.c.digest.in_(listed[start : start + _BATCH])


def _series(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _row(digest: str, series: str, content: bytes, base: AnyRow | None) -> dict[str, Any]:
    if base is not None:
        difference = compress(content, decompress(base.body))
        if len(difference) < len(base.body) * _MAX_DRIFT:
            return {"digest": digest, "series": series, "base": base.digest, "body": difference}
    may_be_base = len(content) >= MIN_BASE_BYTES
    return {"digest": digest, "series": series if may_be_base else None, "base": None, "body": compress(content)}
