"""The use cases, written once, whichever door a user comes through."""
