"""Repositories as people really have them give the verdicts of a plain clone, through the real command."""

import subprocess

import pytest

from tests.support.cli import stilltrue, stilltrue_json
from tests.support.repos import Repo

NOTE = "# Shop\n\n- `load_cfg` is in `app/config.py`.\n- `MAX_ITEMS` is 50.\n- See `docs/guía de uso.md`.\n"
LOADER = "def load_cfg(path):\n    with open(path) as file:\n        return file.read().splitlines()\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
PLAIN = {
    ("load_cfg", "holds", None),
    ("app/config.py", "moved", "app/settings.py"),
    ("MAX_ITEMS", "holds", None),
    ("`MAX_ITEMS` is 50", "changed", "200"),
    ("docs/guía de uso.md", "holds", None),
}
UNUSUAL_CONFIG = """
[core]
    abbrev = 4
    quotePath = true
    pager = false
    ignoreCase = true
    fileMode = false
    untrackedCache = true
    splitIndex = true
    bigFileThreshold = 1
    attributesFile = {attributes}
[color]
    ui = always
[column]
    ui = always
[diff]
    noprefix = true
    mnemonicPrefix = true
    renames = false
    renameLimit = 1
    relative = true
    algorithm = patience
    context = 0
    interHunkContext = 9
    external = false
    orderFile = /nowhere
    ignoreSubmodules = all
[format]
    pretty = oneline
[log]
    date = relative
    decorate = full
    follow = true
    showRoot = false
    showSignature = true
    abbrevCommit = true
    diffMerges = combined
[i18n]
    logOutputEncoding = UTF-16
[blame]
    ignoreRevsFile = nowhere
    showEmail = true
    blankBoundary = true
[grep]
    patternType = perl
    column = true
[status]
    showUntrackedFiles = no
[branch]
    sort = -committerdate
[index]
    version = 4
"""


def make_shop(path, *init_options):
    repo = Repo(path, *init_options)
    files = {"app/config.py": LOADER, "app/cart.py": "MAX_ITEMS = 50\n", "docs/guía de uso.md": "# Guía\n"}
    repo.commit({"CLAUDE.md": NOTE, **files})
    repo.commit({"app/config.py": None, "app/settings.py": LOADER}, "Rename the settings módulo")
    repo.commit({"app/cart.py": "MAX_ITEMS = 200\n"}, "Allow wholesale orders")
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


@pytest.fixture
def origin(tmp_path):
    return make_shop(tmp_path / "origin")


def clone(origin, *options, name="clone"):
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), f"../{name}")
    return origin.path.with_name(name)


def verdicts(artifact):
    return {(each["claim"]["text"], each["verdict"], each["now"]) for each in artifact["findings"]}


def crlf(origin):
    return clone(origin, "--config", "core.autocrlf=true")


def lfs(origin):
    """As git-lfs leaves it: the pointer is committed, and the content is on disk."""
    origin.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": POINTER, "other.bin": POINTER})
    origin.git("config", "filter.lfs.clean", "git-lfs clean -- %f")
    origin.git("config", "filter.lfs.required", "true")
    origin.write({"model.bin": b"\0weights\0"})
    return origin.path


def sparse(origin):
    path = clone(origin, "--sparse")
    origin.git("-C", str(path), "sparse-checkout", "set", "--sparse-index", "docs")
    return path


def bare(origin):
    return clone(origin, "--bare", name="clone.git")


def detached(origin):
    origin.git("checkout", "--quiet", "--detach")
    origin.git("branch", "--delete", "main")
    return origin.path


def merging(origin):
    origin.git("checkout", "--quiet", "-b", "side")
    origin.commit({"app/tax.py": "rate = 7\n"})
    origin.git("checkout", "--quiet", "main")
    origin.commit({"app/tax.py": "rate = 19\n"})
    with pytest.raises(subprocess.CalledProcessError):
        origin.git("merge", "side")
    return origin.path


def sha256(origin):
    return make_shop(origin.path.with_name("other"), "--object-format=sha256").path


def worktree_with_an_odd_path(origin):
    origin.git("worktree", "add", "--quiet", "--detach", "../my café @ home")
    return origin.path.with_name("my café @ home")


def borrowing_objects(origin):
    return clone(origin, "--reference", str(origin.path), "--separate-git-dir", "../elsewhere.git")


@pytest.mark.parametrize(
    "shape", [crlf, lfs, sparse, bare, detached, merging, sha256, worktree_with_an_odd_path, borrowing_objects]
)
def test_the_verdicts_are_those_of_a_plain_clone(origin, shape):
    artifact = stilltrue_json("check", cwd=shape(origin), status=1)
    assert (verdicts(artifact), artifact["state"]) == (PLAIN, "succeeded")
    causes = {each["cause"]["subject"] for each in artifact["findings"] if each["since"]}
    assert causes == {"Rename the settings módulo", "Allow wholesale orders"}


@pytest.mark.parametrize("place", ["global", "repository"])
def test_an_unusual_git_configuration_changes_no_byte(origin, home, tmp_path, place):
    origin.write({"app/new.py": "def helper():\n    pass\n"})
    plain = stilltrue("check", origin.path, "--format", "json", status=1).stdout
    (tmp_path / "attributes").write_text("* -diff\n")
    with (home / ".gitconfig" if place == "global" else origin.git_dir / "config").open("a") as config:
        config.write(UNUSUAL_CONFIG.format(attributes=tmp_path / "attributes"))
    (home / "stilltrue").rename(home / "with-a-warm-cache")
    assert stilltrue("check", origin.path, "--format", "json", status=1).stdout == plain


def test_the_patch_for_a_crlf_checkout_applies_and_keeps_its_line_endings(origin):
    path = crlf(origin)
    subprocess.run(["git", "apply"], cwd=path, input=stilltrue("fix", cwd=path).stdout.encode(), check=True)
    fixed = NOTE.replace("config.py", "settings.py").replace("50", "200")
    assert (path / "CLAUDE.md").read_bytes() == fixed.replace("\n", "\r\n").encode()
    stilltrue("check", cwd=path, status=0)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_that_lacks_history_gives_no_verdict_that_a_plain_one_would_not(origin, option):
    found = verdicts(stilltrue_json("check", cwd=clone(origin, option)))
    assert ("load_cfg", "holds", None) in found
    assert {verdict for _, verdict, _ in found - PLAIN} <= {"unchecked"}


def test_a_shallow_clone_is_partial_until_the_command_shown_is_run(origin):
    path = clone(origin, "--depth=1")
    assert "`git fetch --unshallow`" in stilltrue("check", cwd=path, status=3).stdout
    origin.git("-C", str(path), "fetch", "--quiet", "--unshallow")
    assert verdicts(stilltrue_json("check", cwd=path, status=1)) == PLAIN
