"""The short cuts that fixtures take leave what the long way would."""

from contextlib import closing

import pytest

from store.access import add_workspace, list_workspaces
from store.schema import open_database
from tests.support.repos import Repo

HISTORY = (
    {},
    {"a.py": "A = 1\n", "a/b.py": "", "a-b/c d.txt": b"\0\r\n", "a0": "", ".github/ci.yml": "on: push\n"},
    {"a/b.py": None, "a.py": "A = 2\n"},
    {"a0": None},
)


@pytest.mark.parametrize("last", [{"z": ""}, {".gitignore": "z\n", "z": ""}, {"größe.py": ""}])
def test_commits_written_without_git_are_those_that_git_makes(tmp_path, last):
    def build(repo):
        commits = [repo.commit(files) for files in HISTORY]
        (repo.path / "a.py").chmod(0o755)
        commits.append(repo.commit(last, "Make it a program"))
        questions = ("status --porcelain", "ls-files --stage", "diff-files", "reflog", "fsck --strict")
        return commits, [repo.git(*question.split()) for question in questions]

    # Any option leaves everything to git.
    assert build(Repo(tmp_path / "direct")) == build(Repo(tmp_path / "by-git", "--quiet"))


@pytest.mark.parametrize("statement", ["SELECT 1", "DROP TABLE item_changes"])
def test_a_recycled_database_keeps_nothing_of_its_last_loan(recycled_database, statement):
    for _ in range(2):
        with recycled_database.lend() as url, closing(open_database(url)) as database, database.write() as connection:
            assert [each.name for each in list_workspaces(connection)] == ["default"]
            add_workspace(connection, "other")
            connection.exec_driver_sql(statement)
