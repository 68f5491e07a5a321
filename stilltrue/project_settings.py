"""A project's checked-in settings.

They come from the repository under check, which is not trusted: no key names a file to open, a server or a consent.
"""

import re
from typing import Annotated

import msgspec

from stilltrue.errors import StilltrueError
from stilltrue.formats import parse_toml

SETTINGS_FILE = ".stilltrue.toml"

SHORTEST_FINGERPRINT = 6

_Fingerprint = Annotated[str, msgspec.Meta(min_length=SHORTEST_FINGERPRINT)]
_Positive = Annotated[int, msgspec.Meta(gt=0)]


class Dismissal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: _Fingerprint
    basis: _Fingerprint
    reason: str = ""


class LimitSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    max_files: _Positive | None = None
    max_bytes: _Positive | None = None
    timeout_ms: _Positive | None = None


class ProjectSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`notes` adds patterns to the usual ones. They are matched against the repository's tree, never the disk."""

    notes: tuple[str, ...] = ()
    limits: LimitSettings = LimitSettings()
    dismissed: tuple[Dismissal, ...] = ()

    def __post_init__(self) -> None:
        if self.notes:
            from pathspec import GitIgnoreSpec

            try:
                GitIgnoreSpec.from_lines(self.notes, backend="simple")
            except (ValueError, re.error) as error:
                raise ValueError(f"`notes` has a pattern that is not valid: {error}") from error


def parse_settings(content: bytes, name: str = SETTINGS_FILE) -> ProjectSettings:
    import tomllib

    try:
        return msgspec.convert(parse_toml(content.decode("utf-8-sig")), ProjectSettings)
    except UnicodeDecodeError as error:
        raise StilltrueError("invalid_settings", f"{name} is not UTF-8. Save it as UTF-8.") from error
    except RecursionError as error:
        raise StilltrueError("invalid_settings", f"{name} is nested too deeply.") from error
    except ValueError as error:
        unseen = isinstance(error, tomllib.TOMLDecodeError) and "\u00a0".encode() in content
        hint = ". The file has a no-break space, which TOML does not take for a space." if unseen else ""
        raise StilltrueError("invalid_settings", f"{name}: {error}{hint}") from error
