"""A note as blocks of text with their context, and the stance that it takes on what it mentions."""
