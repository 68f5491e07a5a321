"""Claims that a Markdown file has the heading that a link points at."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from analysis.kept import kept, stored
from analysis.observing.claim import Claim, Observation, too_little_history, unchecked
from analysis.observing.resolving.locate import join
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.files import Files
from analysis.repository.history import FileChange, last_departure
from stilltrue.notes import front_matter, note_lines

_LINK = re.compile(
    r"(?:(?<=\]\()|(?<![\w./:%-])(?P<path>[\w./%-]{1,400}\.mdx?))#(?!L\d)(?P<anchor>(?:[\w%\ufe0f-]|\.(?=\w)){1,300})"
)
_FENCE = re.compile(r"[\s>]*(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r"[\s>]*(?:[-*] +)?#{1,6}\s+(.*)|\s*<h[1-6][^<>]*>(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-{2,})\s*")
_NAMED = re.compile(r"""\b(?:id|name)=["']?([\w.:-]+)|\{:? ?(?:/\* )?#([\w.:-]+)""")
_MARKUP = re.compile(r"(`[^`]*`)|(?<=\])\([^()]*\)|</?[A-Za-z][^<>]*>|\{#[^{}]*\}")
# A site generator adds headings that the file does not show.
_GENERATED = re.compile(r"^[ \t]*+(?::::\s+\w+\.|--8<--|\{%|\{\{#include|import .* from |<!--@include)", re.MULTILINE)
_MAX_VERSIONS = 300


class Section(NamedTuple):
    anchor: str
    lines: frozenset[str]


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if "#" not in block.source or block.kind in ("code", "tree"):
        return
    for found in _LINK.finditer(block.text):
        path, span = found["path"], found.span("anchor")
        if path or not block.code_span_at(span[0]):
            block.take(span[0] - 1, span[1])
            mention = Mention.at(block, *span)
            yield Claim("link", mention, partial(_check, unquote(path or ""), mention, scope))


def _check(written: str, mention: Mention, scope: Scope) -> Observation | None:
    """Whether the file is there is another claim."""
    project, anchor = scope.project, unquote(mention.text)
    paths = [join(base, written).lstrip("/") for base in (*scope.note_folder, "")] if written else [scope.path or ""]
    file = next(filter(None, map(project.file, paths)), None)
    if file is None or not project.files.content(file.blob) or anchor in ("top", "readme") or anchor.isdigit():
        return None
    if _has(project.files, file.blob, anchor):
        return Observation("holds", "It has that heading.", paths=[file.path])
    if _GENERATED.search(project.files.text(file.blob)):
        return unchecked("generated", f"{file.path} takes in text from elsewhere, which may have that heading.")
    changes = project.history.changes_of(file.path)
    departure = last_departure(changes[:_MAX_VERSIONS], lambda _, blob: _has(project.files, blob, anchor))
    if departure is None:
        if not project.knows_all_paths or not project.files.were_readable(change.old for change in changes):
            return too_little_history()
        return Observation("never_existed", f"{file.path} has no such heading.", paths=[file.path])
    if heir := _heir(anchor, departure.change, file.blob, project.files):
        return Observation("renamed", f"It is #{heir} now.", heir, departure, paths=[file.path], replacement=heir)
    return Observation("gone", f"{file.path} no longer has that heading.", departure=departure, paths=[file.path])


def _key(anchor: str) -> str:
    """Sites agree on a heading's letters and digits, and on nothing else."""
    return re.sub(r"[\W_]", "", anchor.lower().removeprefix("user-content-"))


@stored
def _has(files: Files, blob: str, anchor: str) -> bool:
    return _key(anchor) in _keys(files, blob)


@kept
def _keys(files: Files, blob: str) -> frozenset[str]:
    text = files.text(blob)
    named = (found[1] or found[2] for found in _NAMED.finditer(text))
    return frozenset(map(_key, (*(section.anchor for section in _sections(text)), *named)))


def _heir(anchor: str, change: FileChange, today: str, files: Files) -> str | None:
    """The new heading that took over its text, or else the one that is spelt much like it."""
    old = next((each for each in _sections(files.text(change.old)) if _key(each.anchor) == _key(anchor)), None)
    if old is None:
        return None

    def likeness(new: Section) -> float:
        spelling = SequenceMatcher(None, old.anchor, new.anchor).ratio()
        text = len(old.lines & new.lines) / (max(len(old.lines), len(new.lines)) or 1)
        return text + spelling if text >= 0.5 or spelling >= 0.75 else 0

    added = [each for each in _sections(files.text(change.new)) if not _has(files, change.old, each.anchor)]
    best = max(added, key=likeness, default=None)
    return best.anchor if best and likeness(best) and _has(files, today, best.anchor) else None


def _sections(text: str) -> list[Section]:
    """With the anchors that GitHub gives. A whole parse of each old version would cost forty times as much."""
    text = "\n".join(note_lines(text))
    front = front_matter(text)
    lines = text[front.end() if front else 0 :].split("\n")
    sections: list[tuple[str, set[str]]] = []
    uses: dict[str, int] = {}
    fence = ""
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        mark = _FENCE.match(line)
        if mark and mark[1].startswith(fence) and not (fence and line[mark.end() :].strip()):
            fence = "" if fence else mark[1]
        elif not fence and ((heading := _HEADING.match(line)) or (line.strip() and _UNDERLINE.fullmatch(below))):
            slug = _slug(heading[1] or heading[2] or "" if heading else line)
            uses[slug] = uses.get(slug, -1) + 1
            sections.append((f"{slug}-{uses[slug]}" if uses[slug] else slug, set()))
        elif sections and line.strip():
            sections[-1][1].add(line.strip())
    return [Section(anchor, frozenset(body)) for anchor, body in sections]


def _slug(title: str) -> str:
    words = unescape(_MARKUP.sub(r"\1", title[:1000])).strip().rstrip("#").strip()
    return re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
