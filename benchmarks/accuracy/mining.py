"""Find edits of one code-like word in a repository's notes: maintainers' corrections, once a labeller agrees."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.accuracy.clones import Clones, Git
from benchmarks.accuracy.worksheets import Row, context
from stilltrue.notes import USUAL_NOTES

_WORD = re.compile(r"([\w@$./-]*\w(?:::?[\w@$./-]*\w)*/?)", re.ASCII)
_CODE_LIKE = re.compile(r"\d|\w[_./:]|[_./]\w|[a-z][A-Z]|^--\w")
_DATE_OR_URL = re.compile(r"(?<!\d)20\d\d[-/.]\d\d?\b|^20\d\d$|^\d\d?:\d\d|://|^(?=.*[a-f])[0-9a-f]{7,40}$")
_STEP_OR_DAY = re.compile(
    r"(^[\s#*|]*|\b(Step|Phase|Session) |\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* )\d[\d.-]*$"
)
_HUNK = re.compile(r"@@ -(\d+)")
# A rewrite pairs lines by chance, and costs the square of its length.
_LONGEST_HUNK = 40


@dataclass(frozen=True)
class Edit:
    commit: str
    note: str
    line: int
    start: int
    old: str
    new: str


def mine(repo: str, clones: Clones, seed: int, most: int) -> list[Row]:
    """At most two edits come from one commit, since one move often changes twenty lines."""
    clone = clones.open(repo)
    edits = list({(edit.old, edit.new): edit for edit in _edits(clone)}.values())
    random.Random(f"{seed} {repo}").shuffle(edits)
    chosen: list[Edit] = []
    for edit in edits:
        if len(chosen) < most and sum(each.commit == edit.commit for each in chosen) < 2:
            chosen.append(edit)
    return [
        {"is": "correction", "repo": repo, "commit": edit.commit, "note": edit.note, "line": edit.line}
        | {"columns": [edit.start, edit.start + len(edit.old)], "text": edit.old, "now": edit.new}
        | {"label": None, "kind": None, "subject": clone.text("log", "-1", "--format=%s", edit.commit)}
        | context(clone.lines(f"{edit.commit}^", edit.note), edit.line)
        | _sightings(clone, edit)
        for edit in chosen
    ]


def _edits(clone: Git) -> Iterator[Edit]:
    globs = [f":(glob)**/{glob.removeprefix('**/')}" for glob in USUAL_NOTES if not glob.startswith("!")]
    options = ("--no-merges", "--no-renames", "--diff-filter=M", "--no-ext-diff", "--no-color", "--no-prefix")
    log = clone.text("log", *options, "--unified=0", "--format=%x00%H", "HEAD", "--", *globs)
    for entry in log.split("\0")[1:]:
        for patch in entry.split("\ndiff --git ")[1:]:
            header, *hunks = re.split(r"\n(?=@@ )", patch)
            note = header.rpartition("\n+++ ")[2].removesuffix("\t")
            # Git quotes a name that has control characters in it.
            for hunk in () if note.startswith('"') else hunks:
                yield from _hunk_edits(entry[:40], note, hunk)


def _hunk_edits(commit: str, note: str, hunk: str) -> Iterator[Edit]:
    header, *lines = hunk.split("\n")
    old, new = ([_WORD.split(line[1:].rstrip()) for line in lines if line.startswith(sign)] for sign in "-+")
    first = _HUNK.match(header)
    if not first or max(len(old), len(new)) > _LONGEST_HUNK:
        return
    for number, before in enumerate(old, int(first[1])):
        rivals = [(at, after[at]) for after in new if (at := _only_difference(before, after)) is not None]
        if len(rivals) == 1 and before not in new:
            at, word = rivals[0]
            lead, pair = "".join(before[:at]), (before[at], word)
            is_code = lead.replace("```", "").count("`") % 2 or all(map(_CODE_LIKE.search, pair))
            if is_code and not _STEP_OR_DAY.search(lead + before[at]) and not any(map(_DATE_OR_URL.search, pair)):
                yield Edit(commit, note, number, len(lead), *pair)


def _only_difference(before: list[str], after: list[str]) -> int | None:
    """Lines are split so that words stand at the odd places, with what parts them in between."""
    if len(before) != len(after):
        return None
    places = [at for at, (one, other) in enumerate(zip(before, after, strict=True)) if one != other]
    gaps, words = [at for at in places if at % 2 == 0], [at for at in places if at % 2]
    is_only_spacing = all(before[at].split() == after[at].split() for at in gaps)
    return words[0] if len(words) == 1 and is_only_spacing else None


def _sightings(clone: Git, edit: Edit) -> Row:
    """Where the correcting commit has each word, in paths and outside Markdown."""
    paths = clone.text("ls-tree", "-r", "-t", "-z", "--name-only", edit.commit).split("\0")
    search = ("-I", "--line-number", "--fixed-strings", "--word-regexp", "-e", edit.old, "-e", edit.new)
    # Git gives up with 128 at a large file that the clone lacks.
    found = clone.text("grep", *search, edit.commit, "--", ":!*.md", ":!*.mdc", ":!*lock*", succeeds=(0, 1, 128))
    hits = [hit.removeprefix(f"{edit.commit}:") for hit in found.split("\n")]
    sightings: Row = {}
    for side, word in (("old", edit.old), ("new", edit.new)):
        whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
        lines = [re.sub(r"\s+", " ", hit[:240]) for hit in hits if whole.search(hit.split(":", 2)[-1])]
        files = [path for path in paths if f"/{path}".endswith("/" + word.lstrip("./").rstrip("/")) or path == word]
        sightings[f"{side}_in_git"] = {"paths": files[:3], "count": len(lines), "lines": lines[:3]}
    return sightings
