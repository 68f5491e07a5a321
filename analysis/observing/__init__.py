"""What stood where a note points when it was written, what stands there now, and the commit between."""
