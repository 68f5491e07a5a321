"""What a user can ask for, whichever door they come through."""
