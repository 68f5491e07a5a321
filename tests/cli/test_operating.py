"""Forks, moved clones, sessions and disk space, as the commands show them."""

import random

import pytest

from analysis.pinning import locate_repository
from service.admin.access import authenticate, start_session
from service.seam.pushed import newest_pushed
from stilltrue.errors import StilltrueError
from tests.support.cli import stilltrue, stilltrue_json
from tests.support.repos import Repo


@pytest.mark.parametrize("by_push_url", [False, True])
def test_a_commit_that_only_a_fork_has_does_not_count_as_pushed(shop, tmp_path, by_push_url):
    shop.git("clone", "--quiet", ".", "../clone")
    shop.git("clone", "--quiet", "--bare", ".", "../fork")
    clone = Repo(tmp_path / "clone")
    clone.git("checkout", "--quiet", "-b", "work")
    shared = clone.commit({"shared.py": ""})
    clone.git("push", "--quiet", "origin", "work:shared")
    clone.commit({"forked.py": ""})
    clone.git("remote", *(("set-url", "--push", "origin") if by_push_url else ("add", "fork")), str(tmp_path / "fork"))
    clone.git("push", "--quiet", "origin" if by_push_url else "fork", "work")
    assert newest_pushed(locate_repository(clone.path), lambda: ["main", "shared", "unfetched"]) == shared


@pytest.mark.parametrize("has_remote", [True, False])
def test_a_rerun_follows_a_clone_to_its_new_folder(shop, tmp_path, monkeypatch, has_remote):
    if has_remote:
        shop.git("remote", "add", "origin", "https://example.invalid/acme/shop")
    artifact = stilltrue_json("check", status=1)
    job_id = stilltrue_json("job", "list")["items"][0]["jobId"]
    monkeypatch.chdir(tmp_path)
    shop.path.rename(tmp_path / "moved")
    Repo(shop.path).commit({"another.py": ""})
    stilltrue("project", "add", "moved", status=0)
    assert stilltrue_json("job", "rerun", job_id, status=1) == artifact


def test_a_link_and_its_session_are_listed_and_revoked_by_one_id(sqlite_context):
    def listed():
        return [(each["tokenId"], each["kind"]) for each in stilltrue_json("token", "list")["items"]]

    printed = stilltrue("token", "link", status=0)
    token_id = printed.stderr.split()[-1]
    assert listed() == [(token_id, "link")]
    session = start_session(sqlite_context.database, printed.stdout.strip().rpartition("=")[2])
    assert listed() == [(token_id, "session")]
    assert authenticate(sqlite_context.database, "session", session).caller.is_first_operator
    stilltrue("token", "revoke", token_id, status=0)
    with pytest.raises(StilltrueError, match="revoked"):
        authenticate(sqlite_context.database, "session", session)


def test_storage_is_shown_and_freed(database_url, shop):
    shop.write({"app/large.py": f"DATA = '{random.Random(0).randbytes(400_000).hex()}'\n"})
    stilltrue("check", status=1)
    before = stilltrue_json("storage", "free")
    assert (before["deletedJobs"], before["jobs"]["count"]) == (0, 1)
    assert before["overlays"]["bytes"] > 400_000 and before["cacheBytes"]
    assert "overlays" in stilltrue("storage", status=0).stdout
    after = stilltrue_json("storage", "free", "--older-than", "0", "--caches")
    assert (after["deletedJobs"], after["overlays"], after["cacheBytes"]) == (1, {"count": 0, "bytes": 0}, 0)
    assert before["databaseBytes"] - after["databaseBytes"] > 400_000
    stilltrue("check", status=1)
