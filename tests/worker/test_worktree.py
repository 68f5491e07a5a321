import hashlib
import os
import subprocess

import pytest

from analysis.inputs import OverlayFile
from analysis.overlays import decode_overlay, encode_overlay, make_overlay
from analysis.pinning import locate_repository
from local import worktree
from local.worktree import capture_overlay
from stilltrue.errors import StilltrueError
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit({"a.py": "a = 1\n", "lib/b.py": "b = 2\n", ".gitignore": "build/\n"})
    return repo


def capture(repo, globs=()):
    return capture_overlay(locate_repository(repo.path), globs)


def summary(repo, globs=()):
    overlay = capture(repo, globs)
    files = {path: file.skipped or file.content for path, file in overlay.files.items()}
    return files | dict.fromkeys(overlay.deleted)


@pytest.mark.parametrize("is_edited_at_once", [False, True])
def test_a_copy_stands_for_an_index_as_new_as_its_files_only_once_it_hides_no_edit(
    repo, tmp_path, monkeypatch, is_edited_at_once
):
    def write(text, moment):
        (repo.path / "a.py").write_text(text)
        os.utime(repo.path / "a.py", (moment, moment))

    monkeypatch.setattr("local.racy_index._SLOW_SECONDS", 0)
    repo.git("config", "core.trustCtime", "false")
    write("a = 1\n", 1000)
    repo.git("update-index", "--refresh")
    os.utime(repo.git_dir / "index", (1000, 1000))
    write("a = 2\n" if is_edited_at_once else "a = 1\n", 1000)
    repository, mark = locate_repository(repo.path), tmp_path / "cache/results/mark"
    for _ in range(2):
        assert bool(capture_overlay(repository, mark=mark)) == is_edited_at_once
    assert mark.exists() != is_edited_at_once
    write("a = 3\n", 2000)
    assert capture_overlay(repository, mark=mark).files == {"a.py": OverlayFile(b"a = 3\n")}


def touch_all(repo):
    for path in repo.path.rglob("*"):
        if ".git" not in path.parts:
            os.utime(path, (1, 1))


def test_a_clean_or_merely_touched_tree_has_no_overlay_and_keeps_its_index(repo):
    repo.write({"build/out.py": ""})
    assert capture(repo) is None
    touch_all(repo)
    index = (repo.git_dir / "index").read_bytes()
    assert capture(repo) is None
    assert (repo.git_dir / "index").read_bytes() == index


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_edits_additions_and_deletions_are_captured_staged_or_not(tmp_path, options):
    repo = Repo(tmp_path, *options)
    repo.commit({"a.py": "a = 1\n", "b.py": "", "same.py": "x\n"})
    repo.write({"a.py": "a = 2\n", "b.py": None, "né w/c.py": "c = 3\n", "same.py": "x\n"})
    assert summary(repo) == {"a.py": b"a = 2\n", "b.py": None, "né w/c.py": b"c = 3\n"}
    unstaged = capture(repo)
    repo.git("add", "--all")
    assert capture(repo) == unstaged


def test_a_change_that_only_the_index_holds_is_no_edit(repo):
    repo.write({"a.py": "a = 2\n", "new.py": ""})
    repo.git("add", "--all")
    repo.git("rm", "--quiet", "--cached", "lib/b.py")
    repo.write({"a.py": "a = 1\n", "new.py": None})
    assert capture(repo) is None


def test_the_users_global_ignore_file_is_honoured(repo, home):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("scratch.py\n")
    repo.write({"scratch.py": ""})
    assert capture(repo) is None


def test_only_what_an_analysis_could_use_keeps_its_content(repo):
    repo.write({"CLAUDE.md": "note", "diary.md": "private", ".env": "KEY=1", ".env.example": "KEY=", "go.mod": "go"})
    repo.write({"credentials.json": "{}", "odd.py": b"\0\1", "huge.py": b"#" * (worktree.MAX_FILE_BYTES + 1)})
    assert summary(repo, ["CLAUDE.md"]) == {
        "CLAUDE.md": b"note",
        "go.mod": b"go",
        ".env.example": b"KEY=",
        "diary.md": "not_source",
        ".env": "secret",
        "credentials.json": "secret",
        "odd.py": "binary",
        "huge.py": "too_large",
    }


def test_untracked_markdown_is_read_only_where_a_note_imports_it(repo):
    repo.write({"CLAUDE.md": "See @docs/style.md\n", "docs/style.md": "style", "docs/diary.md": "private"})
    found = summary(repo, ["CLAUDE.md"])
    assert (found["docs/style.md"], found["docs/diary.md"]) == (b"style", "not_source")


def test_tracked_files_come_first_where_room_runs_out(repo, monkeypatch):
    monkeypatch.setattr(worktree, "MAX_CONTENT_BYTES", 10)
    repo.write({"0.py": "x = 10\n", "lib/b.py": "b = 20\n"})
    assert summary(repo) == {"0.py": "overlay_limit", "lib/b.py": b"b = 20\n"}


def test_too_many_paths_are_refused(repo, monkeypatch):
    monkeypatch.setattr(worktree, "MAX_PATHS", 1)
    repo.write({"x.py": "", "y.py": ""})
    with pytest.raises(StilltrueError, match="PATH@HEAD"):
        capture(repo)


def test_links_are_not_followed_and_pipes_not_opened(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/b.py").write_text("private")
    repo.write({"lib/b.py": None, "a.py": None})
    (repo.path / "lib").rmdir()
    (repo.path / "lib").symlink_to("../outside")
    (repo.path / "c.py").symlink_to("../outside/b.py")
    os.mkfifo(repo.path / "a.py")
    assert summary(repo) == {"lib": b"../outside", "lib/b.py": None, "c.py": b"../outside/b.py", "a.py": "unreadable"}
    assert capture(repo).files["c.py"].symlink


def test_nothing_that_the_repository_configures_is_run(repo, tmp_path):
    repo.commit({".gitattributes": "a.py filter=one\nlib/* filter=two\n"})
    marker = tmp_path / "ran"
    for key in ("filter.one.clean", "filter.two.process", "core.fsmonitor"):
        repo.git("config", key, f"touch {marker}; cat")
    repo.git("config", "filter.one.required", "true")
    os.utime(repo.git_dir / "index", (1, 1))  # git trusts no stat data that is newer than the index
    assert capture(repo) is None
    repo.write({"a.py": "a = 2\n"})
    assert summary(repo) == {"a.py": b"a = 2\n"}
    assert not marker.exists()


def test_what_a_checkout_does_to_files_is_no_edit(repo):
    attributes = "*.py eol=crlf\nid.c ident\nwide.txt working-tree-encoding=UTF-16LE\n*.bin filter=lfs\n"
    repo.commit({".gitattributes": attributes, "id.c": "$Id$\n", "wide.txt": "é\n".encode("utf-16-le"), "x.bin": "ptr"})
    repo.write({"a.py": None, "id.c": None})
    repo.git("checkout", "--", "a.py", "id.c")
    repo.write({"x.bin": "the large content"})
    touch_all(repo)
    assert (repo.path / "a.py").read_bytes() == b"a = 1\r\n"
    assert capture(repo) is None


def test_files_outside_a_sparse_checkout_are_not_deleted(repo):
    repo.git("sparse-checkout", "set", "--sparse-index", "docs")
    assert not (repo.path / "lib").exists()
    assert capture(repo) is None


def test_submodules_and_nested_repositories_are_not_entered(repo, tmp_path):
    Repo(tmp_path / "library").commit({"x.py": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../library", "library")
    repo.commit({})
    Repo(repo.path / "library").commit({"y.py": ""})
    assert capture(repo) is None
    Repo(repo.path / "nested").commit({"z.py": ""})
    assert summary(repo) == {"nested": "submodule"}


def test_a_merge_in_progress_shows_what_is_on_disk(repo):
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"a.py": "a = 2\n", "lib/b.py": None, "c.py": "c\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit({"a.py": "a = 3\n", "lib/b.py": "b = 3\n"})
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "side")
    assert summary(repo) == {"a.py": (repo.path / "a.py").read_bytes(), "c.py": b"c\n"}


def test_the_digest_is_that_of_canonical_bytes_which_decode_again(repo):
    repo.write({"z.py": "z", "a.py": None, "m.py": b"\xff"})
    overlay = capture(repo)
    assert hashlib.sha256(encode_overlay(overlay)).hexdigest() == overlay.digest
    assert decode_overlay(encode_overlay(overlay)) == overlay


@pytest.mark.parametrize(
    "data",
    [
        b"[]",
        b'{"version": 1, "files": {}, "deleted": []}',
        encode_overlay(make_overlay({"../a.py": OverlayFile(b"")})),
        encode_overlay(make_overlay({"a.py": OverlayFile(b"")}, ["a.py"])),
    ],
)
def test_bytes_that_no_capture_gives_are_refused(data):
    with pytest.raises(StilltrueError) as caught:
        decode_overlay(data)
    assert caught.value.code == "invalid_overlay"
