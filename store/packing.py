"""Turn an artifact into what is stored. This is the costly part of publishing, so it needs no database."""

import hashlib
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from pyroaring import BitMap

from stilltrue.artifact import Artifact, Finding
from stilltrue.errors import StilltrueError
from stilltrue.pinned import pin_of

CHUNK_BYTES = 1 << 16
MAX_ARTIFACT_BYTES = 512 << 20

canonical_json = msgspec.json.Encoder(order="sorted").encode


class FindingIndex(msgspec.Struct):
    """Finding `n` starts at byte `offsets[n]` and ends one byte before the next offset.

    `facets` holds, for each value of each facet, a serialised bitmap of the findings that have it.
    """

    offsets: bytes
    ids: str
    facets: dict[str, dict[str, bytes]]


class PackedArtifact(msgspec.Struct):
    """`outline` is the artifact without its input and its findings or symbols. `verdicts` counts by `run_key`."""

    digest: str
    byte_size: int
    state: str
    chunks: list[bytes]
    outline: bytes
    finding_index: bytes
    verdicts: dict[str, dict[str, int]]


def digest_of(value: object) -> str:
    return hashlib.sha256(canonical_json(value)).hexdigest()


def run_key(pinned: Mapping[str, Any]) -> str:
    return f"{pinned['projectId']} {pin_of(pinned)}"


def pack_artifact(artifact: Artifact) -> PackedArtifact:
    """Refuses an artifact of more than `MAX_ARTIFACT_BYTES`."""
    fields: dict[str, Any] = dict(artifact)
    listed = "symbols" if "symbols" in fields else "findings"
    records = fields.pop(listed, [])
    opening = canonical_json(fields)[:-1] + f',"{listed}":['.encode()
    offsets = array("I", [len(opening)])

    def pieces() -> Iterator[bytes]:
        yield opening
        for position, record in enumerate(records):
            encoded = canonical_json(record)
            offsets.append(offsets[-1] + len(encoded) + 1)
            yield b"," + encoded if position else encoded
        yield b"]}\n"

    digest, byte_size, chunks = _compress(pieces())
    findings = artifact.get("findings", [])
    index = FindingIndex(
        offsets[: len(findings) + 1].tobytes(), "".join(f"{each['id']}\n" for each in findings), _facets(findings)
    )
    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in findings:
        verdicts[run_key(each)][each["verdict"]] += 1
    del fields["input"]
    return PackedArtifact(
        digest=digest,
        byte_size=byte_size,
        state=artifact["state"],
        chunks=chunks,
        outline=zlib.compress(canonical_json(fields), 1),
        finding_index=msgspec.msgpack.encode(index),
        verdicts={key: dict(counts) for key, counts in verdicts.items()},
    )


def _compress(pieces: Iterator[bytes]) -> tuple[str, int, list[bytes]]:
    digest, byte_size, pending, chunks = hashlib.sha256(), 0, bytearray(), []
    for piece in pieces:
        byte_size += len(piece)
        if byte_size > MAX_ARTIFACT_BYTES:
            message = f"The artifact would be larger than {MAX_ARTIFACT_BYTES >> 20} MiB. Split the job."
            raise StilltrueError("artifact_too_large", message)
        digest.update(piece)
        pending += piece
        while len(pending) >= CHUNK_BYTES:
            chunks.append(zlib.compress(pending[:CHUNK_BYTES], 1))
            del pending[:CHUNK_BYTES]
    chunks.append(zlib.compress(pending, 1))
    return digest.hexdigest(), byte_size, chunks


def _facets(findings: list[Finding]) -> dict[str, dict[str, bytes]]:
    columns = {
        "verdict": (each["verdict"] for each in findings),
        "severity": (each["severity"] for each in findings),
        "project": (each["projectId"] for each in findings),
        "note": (each["claim"]["note"] for each in findings),
        "since": (each["since"] for each in findings),
        "kind": (each["claim"]["kind"] for each in findings),
    }
    facets = {}
    for facet, values in columns.items():
        bitmaps: defaultdict[str, BitMap] = defaultdict(BitMap)
        for position, value in enumerate(values):
            if value is not None:
                bitmaps[value].add(position)
        facets[facet] = {value: bitmap.serialize() for value, bitmap in bitmaps.items()}
    return facets
