"""The questions that rules ask of a repository read no more of it than they must."""

import pytest

from analysis.repository.declaring import odds_of_defining
from analysis.repository.files import Files
from analysis.repository.project import open_project
from analysis.repository.scan import Matcher, term_of
from tests.support.checks import MemoryCache, services, task_for
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def read(monkeypatch):
    """The blobs that were searched."""
    asked, stream = [], Files.stream
    monkeypatch.setattr(Files, "stream", lambda self, blobs, **more: asked.extend(blobs) or stream(self, blobs, **more))
    return asked


def opened(repo, cache=None):
    task = task_for(repo)
    return open_project(task.project, task.limits, repo.git_dir, services(cache))


def test_history_is_read_only_as_far_back_as_is_asked(repo, read):
    repo.commit({"old.py": "limit = 1\n", "new.py": "limit = 2\n"})
    repo.commit({"old.py": "x = 1\n"})
    repo.commit({"new.py": "y = 1\n"})
    with opened(repo) as project:
        assert [change.path for change in project.changes_with("limit", since=repo.time)] == ["new.py"]
        assert repo.git("rev-parse", "HEAD~2:old.py") not in read
        assert [change.path for change in project.changes_with("limit")] == ["new.py", "old.py"]
        assert [change.path for change in project.changes_with("limit", since=repo.time)] == ["new.py"]
        assert project.changes_with("limit", since=repo.time + 1) == []


def test_after_a_commit_only_its_files_are_read_although_the_names_are_fewer(repo, read):
    cache = MemoryCache()
    repo.commit({"a.py": "alpha = 1\n", "b.py": "beta = 1\n"})
    repo.commit({"a.py": "alpha = 2\n"})
    with opened(repo, cache) as project:
        project.expect(["alpha", "beta"])
        assert (len(project.files_with("alpha")), len(project.changes_with("alpha"))) == (1, 1)
    repo.commit({"b.py": "beta = 2\n"})
    read.clear()
    with opened(repo, cache) as project:
        assert [file.path for file in project.files_with("beta")] == ["b.py"]
        assert [change.path for change in project.changes_with("beta")] == ["b.py"]
    assert set(read) == {repo.git("rev-parse", f"{commit}:b.py") for commit in ("HEAD", "HEAD~")}


def test_an_old_branch_is_searched_only_on_request(repo, monkeypatch):
    monkeypatch.setattr("analysis.repository.branches._NEWEST", 1)
    repo.commit({"a.py": ""})
    for name in ("older", "newer"):
        repo.git("switch", "--quiet", "--create", name, "main")
        repo.commit({f"src/{name}.py": f"def {name}_helper(): pass\n"})
    repo.git("switch", "--quiet", "main")
    with opened(repo) as project:
        assert [branch for branch, _ in project.branch_files_with("newer_helper")] == ["newer"]
        assert (project.branch_files_with("older_helper"), project.branch_with_path("older.py")) == ([], None)
        assert project.branch_with_path("older.py", everywhere=True) == ("older", "src/older.py")
        assert project.branch_with_path("src") == ("newer", "src/newer.py")
        assert project.ever_had("older_helper")


@pytest.mark.parametrize("name", ["total", "cart.total", "cart-total", "tot", "préfixe", "fixe", "--", "8080"])
def test_a_name_is_found_alike_alone_and_among_many(name):
    text = "\ufeffcart.total(préfixe, 8080)".encode()
    term, others = term_of(name), [b"other%d" % number for number in range(40)]
    expected = set() if name in ("tot", "fixe", "--") else {term}
    assert Matcher([term]).terms_in(text) == Matcher([term, *others]).terms_in(text) == expected


def test_changes_are_told_apart_by_what_they_did_to_a_name(repo):
    body = "".join(f"step_{number}(order, {number})\n" for number in range(20))
    texts = [
        f"def ship(\n    order, weight_in_grams, address_of_the_buyer, carrier_that_was_chosen,\n    {more}\n):\n{body}"
        for more in ("a", "b")
    ]
    repo.commit({"a.py": f"{texts[0]}ship(1)\n"})
    near = repo.commit({"a.py": f"{texts[1]}ship(1)\n"})
    use = repo.commit({"a.py": f"{texts[1]}x = 1 + ship(2)\n"})
    other_use = repo.commit({"a.py": texts[1]})
    definition = repo.commit({"a.py": body})
    with opened(repo) as project:
        assert [change.commit for change in project.changes_with("ship")] == [definition, other_use, use, near]
        assert [change.commit for change in project.changes_dropping("ship")] == [definition, other_use, use]
        assert [change.commit for change in project.changes_undefining("ship")] == [definition]
        assert project.had_before("step_3", project.changes_dropping("ship")[0])


@pytest.mark.parametrize(
    ("line", "may_define"),
    [
        *(
            (line, True)
            for line in ("size=1", "    size: int", "size, weight = 1, 2", "(size, a) = b", "def size(self):")
        ),
        *((line, True) for line in ("  size = of(a,", "    size: int = Field(default=1,", '  "size": 1,')),
        *((line, False) for line in ("    size=1,", "    size: int = 3,", "size(box)", "    size,", "pack(size=1)")),
    ],
)
def test_python_defines_nothing_by_a_call_or_an_argument(line, may_define):
    assert (odds_of_defining("size", line.encode(), in_python=True) is not None) == may_define
