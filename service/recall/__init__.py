"""What agents ask of memory: recall, why and learn."""
