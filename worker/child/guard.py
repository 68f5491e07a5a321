"""A tiny process that ends an analyst's whole group when the parent dies or stops renewing its lease.

Linux's parent-death signal would reach only the analyst, fires when the spawning thread ends, and is not on macOS.
"""

import os
import struct
import time

from stilltrue.system import close_descriptors_except, kill_group, readable

_MOMENT = struct.Struct("d")


def start_guard(lifeline: int) -> None:
    """Only the parent holds the other end of `lifeline`. It writes the moments at which to stop; zero means never."""
    if os.fork():
        os.close(lifeline)
        return
    try:
        close_descriptors_except(lifeline)
        moment = 0.0
        while readable([lifeline], moment - time.monotonic() if moment else None):
            if not (message := os.read(lifeline, _MOMENT.size)):
                break
            (moment,) = _MOMENT.unpack(message)
    finally:
        kill_group(os.getpgrp())
        os._exit(1)
