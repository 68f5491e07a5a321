"""Check the notes that coding agents keep against pinned git revisions."""

__version__ = "0.1.0"
