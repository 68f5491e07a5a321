"""An analyst's life: load the analysis, then answer one request after another."""

import gc
import os
import socket

from worker.channel import LIKELY_PROJECT, Channel
from worker.child.guard import start_guard


def main(channel_descriptor: int, lifeline: int) -> None:
    os.set_inheritable(channel_descriptor, False)
    start_guard(lifeline)
    gc.disable()  # loading makes many objects and no garbage
    from worker.child.server import Server
    from worker.child.warming import load_likely_grammars

    channel = Channel(socket.socket(fileno=channel_descriptor))
    server = Server(channel)
    load_likely_grammars(os.environ.pop(LIKELY_PROJECT, ""), until=lambda: channel.is_readable(0))
    gc.freeze()
    # An analysis builds millions of small values without cycles, which the default thresholds would keep scanning.
    gc.set_threshold(200_000, 20, 20)
    gc.enable()
    server.serve()
