"""What every reader of a note agrees on: its size, its lines, its front matter, and where projects commit theirs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from stilltrue.conventions import CONVENTIONS
from stilltrue.globs import lies_at

MAX_NOTE_BYTES = 1 << 20
ENTRY_SEPARATOR = "§"

Purpose = Literal["instructions", "memory", "skill", "doc"]

_LOADED = tuple(dict.fromkeys(glob for convention in CONVENTIONS for glob in convention.notes))
_INSTRUCTION_NAMES = {name.lower(): name for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")}
# A file system that ignores case finds these too. Deeper down, a `claude.md` is more often a page about Claude.
_ANY_CASE = (*_INSTRUCTION_NAMES, ".claude/claude.md")

# These three are in the syntax of `.gitignore`.
OTHER_PEOPLES_NOTES = ("!**/node_modules/**", "!**/third_party/**", "!**/vendor/**")
USUAL_NOTES = (
    *(f"**/{glob}" if "/" in glob else glob for glob in _LOADED),
    *("/" + "".join(f"[{c.upper()}{c}]" if c.isalpha() else c for c in path) for path in _ANY_CASE),
    *OTHER_PEOPLES_NOTES,
)
DOC_NOTES = (
    *("README.md", "readme.md", "Readme.md", "CONTRIBUTING.md", "ARCHITECTURE.md", "DEVELOPMENT.md", "HACKING.md"),
    *(f"**/{folder}/**/*.{extension}" for folder in ("doc", "docs", "documentation") for extension in ("md", "mdx")),
)

# The first that fits a path decides.
_PURPOSES: tuple[tuple[Purpose, str], ...] = (
    ("skill", r"/\.[\w-]+/(?:skills?|agents?|commands?|prompts|chatmodes|workflows)/|/skills/[^/]+/|/SKILL\.md$"),
    ("skill", r"/\.roo/skills-"),
    ("memory", r"/(?:(?:agent-|team-)?memory|agent-memory-local|memories(?:_v2)?|memory-bank)/|/MEMORY\.md$"),
    ("instructions", r"/\.[\w-]+/(?:rules[\w-]*|instructions|steering)/|/(?:CLAUDE|AGENTS?|GEMINI|QWEN)[.\w]*\.md$"),
    ("doc", r"(?i)/(?:docs?|documentation)/|/(?:readme|contributing|architecture|development|hacking)[^/]*$"),
)


@lru_cache(maxsize=1 << 12)
def purpose_of(path: str) -> Purpose:
    """By its path alone. A subagent or a slash command counts as a skill; a note of no known sort, as instructions."""
    path = "/" + path.replace("\\", "/")
    return next((purpose for purpose, pattern in _PURPOSES if re.search(pattern, path)), "instructions")


def is_usual_note(path: str) -> bool:
    """Whether some host loads a file in such a place, whoever's code it lies in."""
    return path.lower() in _ANY_CASE or lies_at(path, _LOADED)


def is_doc(path: str) -> bool:
    return lies_at(path, DOC_NOTES)


def may_hold_notes(folder: str) -> bool:
    """Whether it is a host's folder of rules, skills or memory, lies in one, or holds one directly."""
    return any(is_usual_note(f"{folder}/{rest}") for rest in ("a.md", "rules/a.md", "skills/a.md", "memories/a.md"))


def proper_name(path: str) -> str | None:
    """The name that hosts look for, where the file's differs from it only in case."""
    name = path.rpartition("/")[2]
    proper = _INSTRUCTION_NAMES.get(name.lower())
    return proper if proper != name else None


def note_lines(text: str) -> list[str]:
    """As an editor and Markdown number them; `str.splitlines` also breaks at form feeds and the like."""
    return re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))


def front_matter(text: str) -> re.Match[str] | None:
    """`text` has line feeds only. Group 1 is the lines between the fences; the match ends before the last line feed.

    It must open with a key, or a note that begins with a rule would lose everything up to the next one.
    """
    return re.match(r"\s*---[^\S\n]*\n([\w-]+:.*\n(?:.*\n){0,200}?)(?:---|\.\.\.)[^\S\n]*$", text, re.MULTILINE)


def separated_entries(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The first and last line with text, from 1, of each stretch between lines that hold only the separator."""
    separators = [number for number, line in enumerate(lines, 1) if line == ENTRY_SEPARATOR]
    for before, after in zip([0, *separators], [*separators, len(lines) + 1], strict=True):
        if filled := [number for number in range(before + 1, after) if lines[number - 1].strip()]:
            yield filled[0], filled[-1]


def line_times(content: bytes, written_at: int, earlier: Iterable[tuple[bytes, int]]) -> list[int]:
    """Dates each line of a note outside git by the first version that had it, so that adding one renews no other.

    `earlier` holds versions with their dates. The result is empty where `written_at` dates every line.
    """
    first_seen: dict[str, int] = {}
    for version, time in sorted(earlier, key=lambda each: -each[1]):
        first_seen |= dict.fromkeys(_worded_lines(version), time)
    times = [min(first_seen.get(line, written_at), written_at) for line in _worded_lines(content)]
    return times if min(times) < written_at else []


def _worded_lines(content: bytes) -> list[str]:
    return [" ".join(line.split()) for line in note_lines(content.decode(errors="replace"))]
