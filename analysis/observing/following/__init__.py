"""Follow a file, a name or a line from the commit in which it left to where it is today."""
