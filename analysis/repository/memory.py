"""Holding fewer texts once the process has grown large."""

import time

from analysis.kept import Kept
from analysis.repository.edits import EditTexts
from analysis.repository.files import Files
from stilltrue.system import peak_memory_bytes, return_freed_memory

# Below this, compressing texts is not worth its time.
_SMALL_BYTES = 140 << 20
_AMPLE_BYTES = 256 << 20
# Texts are asked for again and again, so they go last.
_UTMOST_BYTES = 310 << 20
_WATCH_SECONDS = 0.25


class MemoryWatch:
    def __init__(self, files: Files, edit_texts: EditTexts, kept: Kept) -> None:
        self._files, self._edit_texts, self._kept = files, edit_texts, kept
        self._is_short, self._is_at_utmost, self._next_look = False, False, 0.0

    def spare(self) -> bool:
        """Between blocks. A process that has grown large holds less from then on. Says whether this one has."""
        if (now := time.monotonic()) < self._next_look:
            return self._is_short
        self._next_look = now + _WATCH_SECONDS
        peak, files, edits = peak_memory_bytes(), self._files.read_ahead, self._edit_texts.held
        self._is_short = peak > _AMPLE_BYTES
        if peak > _UTMOST_BYTES:
            files.limit(room=10 << 20, plain=3 << 20)
            edits.limit(room=7 << 20, plain=1 << 20)
            if not self._is_at_utmost:
                self._is_at_utmost = True
                files.clear()
                edits.clear()
                self._kept.forget_contents()
        elif peak > _SMALL_BYTES:
            files.limit(room=32 << 20, plain=26 << 20)
            edits.limit(room=20 << 20, plain=10 << 20)
        if self._is_short:
            return_freed_memory()
        return self._is_short

    def forget_texts(self) -> None:
        """Makes room for encoding what was learnt."""
        self._files.read_ahead.clear()
        self._edit_texts.forget()
        if self._is_short:
            self._kept.forget_contents()
            return_freed_memory()
