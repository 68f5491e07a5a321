"""The door to the forms in `analysis.observing.links`."""

from analysis.observing.links import find

__all__ = ["find"]
