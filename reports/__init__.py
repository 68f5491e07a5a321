"""Artifacts as people and other tools read them. Nothing here reads a file or a database."""
