"""Which files of a revision are notes."""
