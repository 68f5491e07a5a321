"""A typed client for a Stilltrue server."""

from stilltrue.client.transport import Transport


class Client(Transport):
    """One part per area of the API. Every failure is a `StilltrueError` with the server's stable code."""
