"""Texts that were read from git and will be wanted again."""

from collections.abc import KeysView


class HeldTexts:
    def __init__(self, room: int) -> None:
        self._room, self._plain, self._used = room, room, 0
        self._texts: dict[str, bytes] = {}
        self._compressed: set[str] = set()

    @property
    def has_room(self) -> bool:
        return self._used < self._room

    def keys(self) -> KeysView[str]:
        return self._texts.keys()

    def get(self, key: str) -> bytes | None:
        if key not in self._compressed:
            return self._texts.get(key)
        from stilltrue.compression import decompress  # a small check never needs it

        return decompress(self._texts[key])

    def add(self, key: str, text: bytes) -> None:
        """Unless there is no room."""
        if not self.has_room or key in self._texts:
            return
        if self._used > self._plain:
            from stilltrue.compression import compress

            text = compress(text)
            self._compressed.add(key)
        self._texts[key] = text
        self._used += len(text)

    def clear(self) -> None:
        self._texts, self._compressed, self._used = {}, set(), 0

    def limit(self, *, room: int, plain: int) -> None:
        """For those to come. Past `plain` bytes they are compressed, which is still far quicker than git."""
        self._room, self._plain = room, plain
