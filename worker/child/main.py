"""An analyst's life: load the analysis, then answer one request after another."""

import gc
import os

from worker.channel import Channel
from worker.child.guard import start_guard

# An analysis builds millions of small values without cycles. The server collects between requests.
GC_THRESHOLDS = (500_000, 20, 20)


def main(channel_descriptor: int, lifeline: int) -> None:
    os.set_inheritable(channel_descriptor, False)
    start_guard(lifeline)
    gc.disable()  # loading makes many objects and no garbage
    from worker.child.server import Server

    server = Server(Channel(channel_descriptor))
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    gc.enable()
    server.serve()
