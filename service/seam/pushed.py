"""Which of a clone's commits a server can fetch."""

import os
from collections.abc import Callable, Iterable

from analysis.pinning import Repository, normalise_remote
from stilltrue.git import run_git


def newest_pushed(repository: Repository, branches_there: Callable[[], Iterable[str]]) -> str:
    """The nearest ancestor of HEAD that the project's own remote has. What went to a fork does not count.

    Where that remote pushes to a fork, git records those branches as its own, so the server is asked which are.
    """
    git = f"--git-dir={repository.git_dir}"
    listing = run_git(git, "config", "--null", "--get-regexp", r"^remote\..*\.(push)?url$", check=False).stdout
    entries = (entry.partition("\n") for entry in os.fsdecode(listing).split("\0") if entry)
    places = [(*key.removeprefix("remote.").rsplit(".", 1), normalise_remote(url) or url) for key, _, url in entries]
    origin = next((place for name, key, place in places if (name, key) == ("origin", "url")), None)
    project = repository.remote or origin
    own = {name for name, key, place in places if key == "url" and place == project}
    forking = {name for name, key, place in places if name in own and key == "pushurl" and place != project}
    refs = "".join(f"^refs/remotes/{name}/{branch}\n" for name in forking for branch in branches_there())
    pushed = [f"--remotes={name}/*" for name in own - forking]
    unpushed = ("--first-parent", "--boundary", "--ignore-missing", "--stdin", repository.head, "--not", *pushed)
    commits = run_git(git, "rev-list", *unpushed, stdin=os.fsencode(refs)).stdout.decode().split()
    return next((commit[1:] for commit in commits if commit.startswith("-")), repository.head)
