"""What a job leaves to review."""
