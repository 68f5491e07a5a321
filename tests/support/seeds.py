import pytest


def seeds(count):
    """For a random run that is slow: `make test` has the first seed, and `make test-long` the others."""
    return [pytest.param(seed, marks=pytest.mark.long if seed else ()) for seed in range(count)]
