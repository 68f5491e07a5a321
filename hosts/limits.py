"""How much of a document its host will use."""

from collections.abc import Sequence
from typing import NamedTuple


def utf16_length(text: str) -> int:
    """The length of a string in JavaScript, in which most hosts are written."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class LoadLimit(NamedTuple):
    """A host either loads the start of a longer document or, if `refuses_writes`, stops adding to it."""

    lines: int | None = None
    characters: int | None = None
    refuses_writes: bool = False
    utf8_bytes: int | None = None

    def warning(self, host: str, lines: Sequence[str]) -> str | None:
        text = "\n".join(lines).strip()
        length = len(text) if self.refuses_writes else utf16_length(text)
        for unit, count, limit in (
            ("lines", text.count("\n") + 1, self.lines),
            ("characters", length, self.characters),
            ("bytes", len(text.encode()), self.utf8_bytes),
        ):
            if limit is not None and count > limit:
                effect = "adds nothing beyond" if self.refuses_writes else "loads only"
                return f"has {count:,} {unit}, and {host} {effect} {limit:,}"
        return None
