"""What an artifact's bytes depend on besides its input."""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def analyser_digest() -> str:
    """Changes with any rule or query of the analysis."""
    here = Path(__file__).parent
    sources = sorted([*here.rglob("*.py"), *here.rglob("*.scm")])
    return sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
