"""Leases, child processes and publishing."""
