"""The command line: a door that translates arguments to operations, and results to text."""
