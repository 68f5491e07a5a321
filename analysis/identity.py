"""What an artifact's bytes depend on besides its input."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import stilltrue
from analysis.languages.registry import LANGUAGES, parser_identity

_SHARED_READERS = ("conventions", "formats", "globs", "imports", "loading", "notes", "project_settings")


@cache
def analyser_digest() -> str:
    """Changes with any rule or query of the analysis."""
    here = Path(__file__).parent
    shared = [Path(stilltrue.__file__).with_name(f"{name}.py") for name in _SHARED_READERS]
    sources = [*sorted([*here.rglob("*.py"), *here.rglob("*.scm")]), *shared]
    return sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]


@cache
def analyser_identity() -> dict[str, Any]:
    grammars = {language: parser_identity(language)["version"] for language in LANGUAGES}
    return {"name": "stilltrue", "version": stilltrue.__version__, "rules": analyser_digest(), "grammars": grammars}
