import base64
import shutil
import socket
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from analysis.pinning import find_commits
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from tests.support.processes import free_port
from tests.support.repos import Repo
from worker.access import Access
from worker.logs import without_credentials
from worker.mirrors import Mirrors
from worker.remotes import list_remote, validate_remote_url


@pytest.fixture
def mirrors():
    return Mirrors(access())


def access(**settings):
    return Access.of(replace(Settings.from_environment(), **settings))


def make_remote(path, *options):
    repo = Repo(path, *options)
    repo.first, repo.head = repo.commit({"a.py": "a = 1\n"}), repo.commit({"a.py": "a = 2\n"})
    repo.url = repo.path.as_uri()
    return repo


@pytest.fixture
def remote(tmp_path):
    return make_remote(tmp_path / "remote")


def force_push(remote, *, collect):
    remote.git("reset", "--quiet", "--hard", remote.first)
    if collect:
        remote.git("reflog", "expire", "--expire=now", "--all")
        remote.git("gc", "--quiet", "--prune=now")
    return remote.commit({"a.py": "a = 3\n"})


def fetch(mirrors, remote, commit, desired=()):
    with mirrors.hold(remote.url, [commit], desired) as git_dir:
        assert find_commits(git_dir, [commit]) == [commit]
        return git_dir


def test_a_held_commit_survives_a_force_push_and_gc_on_both_sides(mirrors, remote):
    git_dir = fetch(mirrors, remote, remote.head)
    fetch(mirrors, remote, force_push(remote, collect=True))
    subprocess.run(["git", f"--git-dir={git_dir}", "gc", "--quiet", "--prune=now"], check=True)
    shutil.rmtree(remote.path)
    assert fetch(mirrors, remote, remote.head) == git_dir


def test_a_commit_that_no_branch_has_any_more_is_fetched_by_its_id(mirrors, remote):
    force_push(remote, collect=False)
    fetch(mirrors, remote, remote.head)


def test_a_lost_revision_may_be_retried_and_a_lost_branch_tip_is_no_failure(mirrors, remote):
    new = force_push(remote, collect=True)
    fetch(mirrors, remote, new, desired=[remote.head])
    with pytest.raises(StilltrueError) as caught:
        fetch(mirrors, remote, remote.head)
    assert (caught.value.code, caught.value.retryable) == ("revision_unavailable", True)


def test_sha256_and_shallow_remotes_are_mirrored(mirrors, tmp_path):
    remote = make_remote(tmp_path / "wide", "--object-format=sha256")
    fetch(mirrors, remote, remote.head)
    remote.git("clone", "--quiet", "--depth=1", remote.url, str(tmp_path / "shallow"))
    remote.url = (tmp_path / "shallow").as_uri()
    assert (fetch(mirrors, remote, remote.head) / "shallow").exists()


@pytest.mark.parametrize("damage", ["lock", "HEAD", "objects"])
def test_a_mirror_recovers_from_a_killed_fetch_or_lost_files(mirrors, remote, damage):
    git_dir = fetch(mirrors, remote, remote.head)
    if damage == "lock":
        (git_dir / "refs/heads/main.lock").touch()
    elif damage == "HEAD":
        (git_dir / "HEAD").unlink()
    else:
        shutil.rmtree(git_dir / "objects/pack")
    fetch(mirrors, remote, remote.commit({"b.py": ""}))
    fetch(mirrors, remote, remote.first)


def test_the_least_recently_used_mirror_goes_unless_it_is_in_use(tmp_path):
    mirrors = Mirrors(access(mirror_bytes=1))
    one, two, three = (make_remote(tmp_path / name) for name in "abc")
    with mirrors.hold(one.url, [one.head]) as in_use:
        idle = fetch(mirrors, two, two.head)
        newest = fetch(mirrors, three, three.head)
        assert (in_use.exists(), idle.exists(), newest.exists()) == (True, False, True)


def test_mirrors_that_go_unused_are_removed(mirrors, remote):
    git_dir = fetch(mirrors, remote, remote.head)
    mirrors.trim(retention_days=1)
    assert git_dir.exists()
    mirrors.trim(retention_days=0)
    assert not git_dir.exists()


def test_tips_are_commits_even_for_annotated_tags(remote):
    remote.git("tag", "--annotate", "--message", "One", "v1", remote.first)
    tips = {"head": remote.head, "branches": {"main": remote.head}, "tags": {"v1": remote.first}}
    assert list_remote(access(), remote.url, 60) == tips


def test_the_operators_ssh_command_is_used(remote, tmp_path, monkeypatch):
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o700)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    assert list_remote(access(), f"git@example.invalid:{remote.path}", 60)["head"] == remote.head


def test_only_a_failure_that_may_pass_is_retryable_and_none_shows_a_token(tmp_path, home):
    place = f"127.0.0.1:{free_port()}"
    (home / ".gitconfig").write_text(f'[url "http://hidden:hidden@{place}/"]\ninsteadOf = http://{place}/\n')
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for url, seconds, outcome in [
            ((tmp_path / "nothing").as_uri(), 60, ("remote_refused", False)),
            (f"http://{place}/app.git", 60, ("remote_unreachable", True)),
            (f"http://127.0.0.1:{silent.getsockname()[1]}/app.git", 0.2, ("remote_timeout", True)),
        ]:
            with pytest.raises(StilltrueError) as caught:
                list_remote(access(), url, seconds)
            assert (caught.value.code, caught.value.retryable) == outcome
            assert "hidden" not in caught.value.message


def test_a_damaged_remote_is_reported_but_not_in_its_own_words(mirrors, remote):
    blob = remote.git("rev-parse", "HEAD:a.py")
    (remote.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(StilltrueError, match="could not be read as a git repository"):
        fetch(mirrors, remote, remote.head)


def test_credentials_are_dropped_from_text():
    assert without_credentials("at 'https://u:p@ss@host/a?key=1': no") == "at 'https://host/a': no"


@pytest.mark.parametrize(
    "url", ["git@example.invalid:a/b.git", "ssh://git@example.invalid/a/b", "git://example.invalid/a/b"]
)
def test_ordinary_urls_are_accepted(url):
    assert validate_remote_url(url) == "example.invalid/a/b"


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("https://hidden@example.invalid/a", "credentials_in_url"),
        ("ssh://git:hidden@example.invalid/a", "credentials_in_url"),
        ("git:hidden@example.invalid:a", "credentials_in_url"),
        ("https://example.invalid/a?token=hidden", "credentials_in_url"),
        ("ftp://example.invalid/a", "invalid_url"),
        ("ext::hidden", "invalid_url"),
        ("--upload-pack=hidden:a", "invalid_url"),
        ("ssh://-oHidden/a", "invalid_url"),
        ("[hidden@example.invalid:a", "invalid_url"),
    ],
)
def test_other_urls_are_refused_without_being_repeated(url, code):
    with pytest.raises(StilltrueError) as caught:
        validate_remote_url(url)
    assert caught.value.code == code
    assert "hidden" not in caught.value.message


def test_the_operators_credential_helper_opens_a_private_remote_and_leaves_no_trace(mirrors, remote, home):
    class Private(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {base64.b64encode(b'robot:hidden').decode()}":
                super().do_GET()
            else:
                self.send_response(401)
                self.send_header("WWW-Authenticate", "Basic")
                self.end_headers()

    remote.git("update-server-info")
    with HTTPServer(("127.0.0.1", 0), partial(Private, directory=remote.git_dir)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        remote.url = f"http://127.0.0.1:{server.server_port}/"
        with pytest.raises(StilltrueError, match="refused access"):
            fetch(mirrors, remote, remote.head)
        (home / ".git-credentials").write_text(f"http://robot:hidden@127.0.0.1:{server.server_port}\n")
        (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
        with mirrors.hold_files(remote.url, remote.head) as git_dir:  # this server gives no shallow history
            assert find_commits(git_dir, [remote.head]) == [remote.head]
        server.shutdown()
    assert not [path for path in git_dir.rglob("*") if path.is_file() and b"hidden" in path.read_bytes()]
