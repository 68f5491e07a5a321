"""Names that are derived rather than drawn, so that a fresh home gives the same ones."""

import hashlib
from pathlib import PurePath

FIRST_WORKSPACE = "default"
FIRST_USER = "operator"
LOCAL_PREFIX = "local:"


def project_id_of(repository_identity: str) -> str:
    return f"prj_{_short_hash(repository_identity, 20)}"


def local_identity(directory: str) -> str:
    """Of a repository that has no remote, by its git common directory. Artifacts show it, so the path is hashed."""
    path = PurePath(directory)
    return f"{LOCAL_PREFIX}{_short_hash(directory, 12)}/{path.parent.name if path.name == '.git' else path.name}"


def _short_hash(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]
