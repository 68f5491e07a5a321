"""Git objects and note bytes in, findings out."""
