"""Reviewed memory."""
