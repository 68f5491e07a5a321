import pytest

from service.projects.registry import add_project
from tests.support.repos import Repo

CONFIG = "MAX_RETRIES = 3\n\n\ndef load_cfg(path):\n    with open(path) as file:\n        return file.read().split()\n"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app/cfg.py": CONFIG})
    return repo


@pytest.fixture
def rename_loader(repo):
    return lambda: repo.commit({"app/cfg.py": CONFIG.replace("load_cfg", "read_config")}, "Rename the loader")


@pytest.fixture
def project(context, repo):
    return add_project(context, repo.path).project_id


@pytest.fixture
def http(context, http_as):
    return http_as(context)
