"""Whole messages between a parent and its child.

They pass through a pair of sockets, but only by plain reads and writes: Codex's sandbox refuses every other call.
"""

import os
import socket
from contextlib import suppress

from stilltrue.system import readable

_HEADER_BYTES = 8

# About Linux's default. macOS gives 8 KiB, so a parser would wait for its parent within each answer.
_BUFFER_BYTES = 200 << 10


class Channel:
    """Sending and receiving raise EOFError once the other end is gone."""

    def __init__(self, descriptor: int) -> None:
        self._file = open(descriptor, "r+b", buffering=0)  # noqa: SIM115

    @classmethod
    def pair(cls) -> tuple["Channel", "Channel"]:
        first, second = socket.socketpair()
        for end in (first, second):
            for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
                with suppress(PermissionError):
                    end.setsockopt(socket.SOL_SOCKET, option, _BUFFER_BYTES)
        return cls(first.detach()), cls(second.detach())

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        self._file.close()

    def send(self, message: bytes) -> None:
        header = len(message).to_bytes(_HEADER_BYTES)
        try:
            # A small message in one write wakes the reader once; a large one is not worth copying.
            for part in [header + message] if len(message) < 1 << 16 else [header, message]:
                rest = memoryview(part)
                while rest:
                    rest = rest[os.write(self.fileno(), rest) :]
        except OSError as error:  # macOS may say ENOTCONN or EPROTOTYPE where Linux says EPIPE
            raise EOFError from error

    def receive(self) -> bytearray:
        return self._read(int.from_bytes(self._read(_HEADER_BYTES)))

    def is_readable(self, within_seconds: float | None) -> bool:
        return bool(readable([self.fileno()], within_seconds))

    def _read(self, size: int) -> bytearray:
        message = bytearray(size)
        rest = memoryview(message)
        while rest:
            try:
                count = self._file.readinto(rest)
            except ConnectionError as error:
                raise EOFError from error
            if not count:
                raise EOFError
            rest = rest[count:]
        return message
