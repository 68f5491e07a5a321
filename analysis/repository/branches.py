"""What other branches have that the revision does not."""

from collections.abc import Collection
from functools import cached_property

from msgspec import Struct

from analysis.inputs import PinnedProject
from analysis.repository.commits import Commit, Edit, list_commits, read_edits
from analysis.repository.ledger import Ledger
from analysis.repository.log import Log, ancestors
from analysis.repository.objects import MISSING, GitObjects

# A clone of a busy project has thousands of branches, nearly all of them abandoned or squashed into the main one.
_NEWEST = 24
_REMOTES = ("origin/", "upstream/")


class Branch(Struct):
    """`edits` lead from each file's state before the branch's own commits to the one that they leave."""

    name: str
    edits: dict[str, Edit]


class Branches:
    """Each list has those with edits of their own, newest first. `unread` names the ones that git could not read."""

    def __init__(self, pinned: PinnedProject, log: Log, objects: GitObjects, ledger: Ledger) -> None:
        self.unread: set[str] = set()
        self._pinned = pinned
        self._log = log
        self._objects = objects
        self._ledger = ledger

    @cached_property
    def newest(self) -> list[Branch]:
        """The newest local ones, and as many remote ones."""
        local = [tip for tip, name in self._names.items() if not name.startswith(_REMOTES)]
        remote = [tip for tip, name in self._names.items() if name.startswith(_REMOTES)]
        chosen = {*local[:_NEWEST], *remote[:_NEWEST]}
        return self._read([tip for tip in self._names if tip in chosen], "newest branches")

    @cached_property
    def all(self) -> list[Branch]:
        return self.newest if len(self._names) <= _NEWEST else self._read(self._names, "all branches")

    @cached_property
    def other_tips(self) -> dict[str, str]:
        """The shortest name of each tip that is not in the revision's history."""
        by_length = sorted(self._pinned.branches.items(), key=lambda item: -len(item[0]))
        return {tip: name for name, tip in by_length if tip not in self._log.commit_numbers}

    def share_commits_after(self, earlier: str) -> bool:
        """Whether any has a commit that the revision has gained since an `earlier` one of its line."""
        gained = len(self._log.commit_ids) - (self._log.length_at(earlier) or 0)
        if not (gained and self.other_tips):
            return False
        others = (f"^{tip}" for tip in (earlier, *filter(self._objects.holds, self.other_tips)))
        return len(list_commits(self._objects, [self._pinned.revision, *others])[0]) != gained

    @cached_property
    def _names(self) -> dict[str, str]:
        """Those of `other_tips` that git can read, newest first."""
        names = self.other_tips
        times: dict[str, int] = self._ledger.load("tips", dict[str, int], dict)
        if unknown := [tip for tip in names if tip not in times and self._objects.holds(tip)]:
            for tip in times.keys() - names.keys():
                del times[tip]
            times |= {tip: each.time for tip, each in list_commits(self._objects, unknown, "--no-walk")[0].items()}
            self._ledger.save("tips")
        self.unread.update(name for tip, name in names.items() if tip not in times)
        return {tip: names[tip] for tip in sorted(names.keys() & times.keys(), key=lambda tip: (-times[tip], tip))}

    def _read(self, tips: Collection[str], entry: str) -> list[Branch]:
        known: dict[str, Commit] = self._ledger.load(entry, dict[str, Commit], dict)
        own, unknown = self._own_commits(tips, known)
        if unknown:
            if self._walk(unknown, known):
                own = self._own_commits(tips, known)[0]
                self._ledger.save(entry, lambda: own)
            else:
                # Start again, so that what is read does not depend on what was known.
                self._ledger.forget(entry)
                known = {}
                self._walk(tips, known)
                own = self._own_commits(tips, known)[0]
                self.unread.update(self._names[tip] for tip in tips)
                if not self._objects.is_partial:
                    self._objects.note_unreadable(next(iter(tips)), MISSING)
        branches = (Branch(self._names[tip], _net_edits(tip, own)) for tip in tips)
        return [branch for branch in branches if branch.edits]

    def _own_commits(self, tips: Collection[str], known: dict[str, Commit]) -> tuple[dict[str, Commit], set[str]]:
        """Those that are known, and the ones at which knowledge ends."""
        own, unknown, pending = {}, set(), list(tips)
        while pending:
            commit_id = pending.pop()
            if commit_id not in own and commit_id not in self._log.commit_numbers:
                if commit_id in known:
                    own[commit_id] = known[commit_id]
                    pending += known[commit_id].parents
                else:
                    unknown.add(commit_id)
        return own, unknown

    def _walk(self, tips: Collection[str], known: dict[str, Commit]) -> bool:
        listed, is_whole = list_commits(self._objects, [*sorted(tips), f"^{self._pinned.revision}"])
        found = {commit_id: commit for commit_id, commit in listed.items() if commit_id not in known}
        known |= found
        # A merge on a branch mostly brings in the main line, whose edits are not the branch's.
        plain = {commit_id: commit for commit_id, commit in found.items() if len(commit.parents) < 2}
        return read_edits(self._objects, plain) and is_whole


def _net_edits(tip: str, own: dict[str, Commit]) -> dict[str, Edit]:
    edits: dict[str, Edit] = {}
    for commit_id in reversed(ancestors([tip], own, set())):
        for edit in own[commit_id].edits:
            later = edits.get(edit.path)
            edits[edit.path] = Edit(edit.path, edit.old, later.new) if later else edit
    return {path: edit for path, edit in edits.items() if edit.new}
