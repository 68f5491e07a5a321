"""Set up agents and git to run Stilltrue, and take that back."""
