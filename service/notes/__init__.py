"""Snapshots of notes, and the agents' own memory with its consents."""
