"""Access, health, metrics and erasure."""
