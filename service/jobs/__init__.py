"""Accepting and following jobs, and reading what they publish."""
