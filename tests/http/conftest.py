import pytest

from tests.support.api import sample_project, sample_repo  # noqa: F401


@pytest.fixture
def http(http_as, context):
    """The first operator's client."""
    return http_as(context)
