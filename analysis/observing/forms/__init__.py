"""The kinds of claim. Each is a module whose `find` reads one block."""
