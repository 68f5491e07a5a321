import pytest

from tests.support import hanging
from worker import analysts


@pytest.fixture
def hung(tmp_path, monkeypatch):
    """The folder of markers. Analysts that start from now on can hang, until the folder is removed."""
    folder = tmp_path / "hung"
    folder.mkdir()
    monkeypatch.setenv(hanging.MARKERS, str(folder))
    monkeypatch.setattr(analysts, "_BOOT", hanging.analyst_boot())
    analysts.pool.close_idle()
    yield folder
    analysts.pool.close_idle()
