"""A repository as git objects: its trees, its history and what its files hold."""
