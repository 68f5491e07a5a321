"""One interface to the use cases, in this process or on a server."""
