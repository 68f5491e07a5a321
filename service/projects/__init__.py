"""Registered projects and their files."""
