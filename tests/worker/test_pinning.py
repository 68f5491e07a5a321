import pytest

from analysis.pinning import branch_tips, find_commits, locate_repository, normalise_remote, resolve_revision
from stilltrue.errors import StilltrueError
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.head = repo.commit({"src/a.py": "a = 1\n"})
    return repo


def code_of(function, *arguments):
    with pytest.raises(StilltrueError) as caught:
        function(*arguments)
    return caught.value.code


@pytest.mark.parametrize("inside", [".", "src", "src/a.py"])
def test_any_path_inside_finds_the_repository(repo, inside):
    found = locate_repository(repo.path / inside)
    assert (found.work_tree, found.common_dir, found.head) == (repo.path, repo.git_dir, repo.head)


def test_a_worktree_shares_the_common_directory_and_has_its_own_head(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "other"))
    repo.commit({"b.py": ""})
    found = locate_repository(tmp_path / "other" / "src")
    assert (found.common_dir, found.head) == (repo.git_dir, repo.head)
    assert resolve_revision(found.git_dir, "HEAD") == repo.head


def test_a_bare_repository_has_no_work_tree(repo, tmp_path):
    repo.git("clone", "--quiet", "--bare", ".", str(tmp_path / "bare.git"))
    found = locate_repository(tmp_path / "bare.git")
    assert (found.work_tree, found.head, found.remote) == (None, repo.head, None)


def test_sha256_repositories_resolve(tmp_path):
    repo = Repo(tmp_path, "--object-format=sha256")
    head = repo.commit({"a.py": ""})
    assert len(head) == 64
    assert locate_repository(tmp_path).head == resolve_revision(repo.git_dir, "main") == head


def test_a_folder_without_a_repository_or_a_commit_is_refused(tmp_path):
    assert code_of(locate_repository, tmp_path) == "not_a_repository"
    assert code_of(locate_repository, tmp_path / "missing") == "not_a_repository"
    assert code_of(locate_repository, Repo(tmp_path / "new").path) == "no_commits"
    assert code_of(locate_repository, Repo(tmp_path / "bare", "--bare").path) == "no_commits"


def test_a_hooks_variables_do_not_redirect_the_search(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(Repo(tmp_path / "other").git_dir))
    assert locate_repository(repo.path).head == repo.head


def test_a_fork_is_known_by_its_origin(repo):
    repo.git("remote", "add", "upstream", "https://example.invalid/them/app")
    repo.git("remote", "add", "origin", "https://me:secret@example.invalid/me/app.git")
    repo.git("remote", "set-url", "--add", "origin", "https://example.invalid/backup/app")
    assert locate_repository(repo.path).remote == "example.invalid/me/app"


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("git@Example.invalid:team/app.git", "example.invalid/team/app"),
        ("ssh://git@example.invalid:22/team/app.git/", "example.invalid/team/app"),
        ("https://user:p%40ss@example.invalid/team/app?token=x", "example.invalid/team/app"),
        ("https://example.invalid:8443/team/app", "example.invalid:8443/team/app"),
        ("file:///srv/git/app.git", "file:///srv/git/app.git"),
        ("../app", None),
        ("ext::sh -c true", None),
        ("https://example.invalid:port/app", None),
    ],
)
def test_spellings_of_a_remote_are_normalised(url, remote):
    assert normalise_remote(url) == remote


def test_revisions_become_commits(repo):
    repo.git("tag", "--annotate", "--message", "One", "v1")
    second = repo.commit({"b.py": ""})
    assert [resolve_revision(repo.git_dir, name) for name in ("v1", "HEAD~", second[:8])] == [repo.head] * 2 + [second]
    assert find_commits(repo.git_dir, ["v1", "nothing", "main"]) == [repo.head, None, second]


@pytest.mark.parametrize(
    ("revision", "code"),
    [
        *((name, "invalid_revision") for name in ("--all", "-n1", "", "main\nmain", "a\0", "x" * 2000)),
        *((name, "unknown_revision") for name in ("nothing", "0" * 40, "^main", "main..main", "HEAD:src")),
    ],
)
def test_what_names_no_commit_is_refused(repo, revision, code):
    assert code_of(resolve_revision, repo.git_dir, revision) == code


def test_branch_tips_include_remote_tracking_ones(repo, tmp_path):
    repo.git("branch", "feature/x")
    repo.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    names = ["main", "origin/feature/x", "origin/main"]
    assert branch_tips(tmp_path / "clone" / ".git") == dict.fromkeys(names, repo.head)


def test_a_repository_that_git_refuses_is_not_called_missing(repo):
    repo.git("config", "core.repositoryFormatVersion", "1")
    repo.git("config", "extensions.unheardOf", "true")
    with pytest.raises(StilltrueError, match=r"git cannot open .* extension found: unheardof"):
        locate_repository(repo.path)
