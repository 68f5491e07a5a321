"""Check the notes that coding agents keep against pinned git revisions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stilltrue.client import Client

__all__ = ["Client", "__version__"]
__version__ = "0.1.0"


def __getattr__(name: str) -> "type[Client]":
    """The client is loaded on first use, so that the command line does not pay for httpx."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from stilltrue.client import Client

    return Client
