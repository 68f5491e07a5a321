"""A typed client for a Stilltrue server."""

from stilltrue.client.inputs import InputCalls
from stilltrue.client.jobs import JobCalls
from stilltrue.client.memory import MemoryCalls
from stilltrue.client.sources import NativeCalls


class Client(InputCalls, JobCalls, MemoryCalls, NativeCalls):
    """One part per area of the API. Every failure is a `StilltrueError` with the server's stable code."""
