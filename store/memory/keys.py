"""Short digests that stand for texts in indexed columns."""

import hashlib


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
