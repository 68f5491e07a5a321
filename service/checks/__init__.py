"""A check as it is asked for on this machine, from its arguments to its report."""
