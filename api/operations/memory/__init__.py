"""Reviewed memory: the Inbox, items, and what agents recall and learn."""
