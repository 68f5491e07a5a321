import pytest

from tests.support.repos import Repo

NOTE = "# Shop\n\n- Settings are in `app/config.py`.\n- The cart is in `app/cart.py`.\n"
CONFIG = "def load_settings(path):\n    with open(path) as file:\n        return file.read().splitlines()\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The current folder. Its CLAUDE.md has one claim that holds, and one that the last commit made stale."""
    repo = Repo(tmp_path / "shop")
    repo.commit({"CLAUDE.md": NOTE, "app/config.py": CONFIG, "app/cart.py": "class Cart:\n    pass\n"})
    repo.commit({"app/config.py": None, "app/settings.py": CONFIG}, "Rename the settings module")
    monkeypatch.chdir(repo.path)
    return repo
