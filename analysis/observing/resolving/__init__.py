"""What the words of a block refer to: places in the file tree, and names in the code."""
