import pytest

from tests.support.repos import Repo


@pytest.fixture(autouse=True)
def _outside_any_project(home, monkeypatch):
    monkeypatch.chdir(home)


@pytest.fixture
def repo(home):
    repo = Repo(home / "code/app")
    repo.commit({"src/config.py": "def load_cfg():\n    pass\n"})
    return repo


@pytest.fixture
def worktree(home, repo):
    repo.git("worktree", "add", "--quiet", str(home / "trees/feature"))
    return home / "trees/feature"


@pytest.fixture
def submodule(home, repo):
    library = Repo(home / "code/library")
    library.commit({"lib.py": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.path), "vendor/lib")
    return repo.path / "vendor/lib"
