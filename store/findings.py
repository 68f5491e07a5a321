"""Filter, count and page an artifact's findings through its index, reading only those that are shown."""

import threading
from array import array
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from pyroaring import AbstractBitMap, FrozenBitMap
from sqlalchemy import Connection

from stilltrue.artifact import Finding
from store.artifacts import read_finding_index, read_ranges
from store.packing import FindingIndex

_INDEXES_KEPT = 16


class Findings:
    """Findings are numbered by their place in the artifact."""

    def __init__(self, index: FindingIndex) -> None:
        self._offsets = array("I", index.offsets)
        self._ids = "\n" + index.ids
        self._all = FrozenBitMap(range(len(self._offsets) - 1))
        self._facets = {
            facet: {value: FrozenBitMap.deserialize(bitmap) for value, bitmap in bitmaps.items()}
            for facet, bitmaps in index.facets.items()
        }

    def matching(self, wanted: Mapping[str, Sequence[str]]) -> AbstractBitMap:
        selected = self._all
        for facet, values in wanted.items():
            if values:
                bitmaps = self._facets[facet]
                selected = selected & FrozenBitMap().union(*(bitmaps.get(value, FrozenBitMap()) for value in values))
        return selected

    def count(self, selected: AbstractBitMap, facet: str) -> dict[str, int]:
        """In order of first appearance."""
        counts = ((value, selected.intersection_cardinality(bitmap)) for value, bitmap in self._facets[facet].items())
        return {value: count for value, count in counts if count}

    def with_id(self, finding_id: str) -> list[int]:
        """A job can hold an id once for each project and revision."""
        positions, found = [], -1
        while (found := self._ids.find(f"\n{finding_id}\n", found + 1)) >= 0:
            positions.append(self._ids.count("\n", 0, found))
        return positions

    def read(self, connection: Connection, artifact_id: str, positions: Iterable[int]) -> list[Finding]:
        ranges = [(self._offsets[position], self._offsets[position + 1] - 1) for position in positions]
        return [msgspec.json.decode(encoded) for encoded in read_ranges(connection, artifact_id, ranges)]


_kept: OrderedDict[str, Findings] = OrderedDict()
_kept_lock = threading.Lock()


def open_findings(connection: Connection, artifact_id: str) -> Findings:
    """Artifacts never change, so recent indexes are kept. Check first that the caller may read this one."""
    with _kept_lock:
        findings = _kept.pop(artifact_id, None)
    if findings is None:
        findings = Findings(msgspec.msgpack.decode(read_finding_index(connection, artifact_id), type=FindingIndex))
    with _kept_lock:
        _kept[artifact_id] = findings
        if len(_kept) > _INDEXES_KEPT:
            _kept.popitem(last=False)
    return findings
