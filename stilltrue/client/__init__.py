"""A typed client for a Stilltrue server."""

from stilltrue.client.inputs import InputCalls
from stilltrue.client.jobs import JobCalls


class Client(InputCalls, JobCalls):
    """One part per area of the API. Every failure is a `StilltrueError` with the server's stable code."""
