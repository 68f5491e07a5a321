"""What every reader of a note agrees on: its size, its lines, its front matter, and where projects commit theirs."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

MAX_NOTE_BYTES = 1 << 20
ENTRY_SEPARATOR = "§"

# In the syntax of `.gitignore`.
USUAL_NOTES = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "AGENT.md",
    "GEMINI.md",
    "QWEN.md",
    ".clinerules",
    ".cursorrules",
    ".windsurfrules",
    "**/.claude/agent-memory/**/*.md",
    "**/.claude/memory/**/*.md",
    "**/.claude/rules/**/*.md",
    "**/.cursor/rules/**/*.md",
    "**/.cursor/rules/**/*.mdc",
    "**/.github/copilot-instructions.md",
    "**/.github/instructions/**/*.md",
    "**/.kiro/steering/**/*.md",
    "**/.qwen/team-memory/**/*.md",
    "**/.serena/memories/**/*.md",
    "**/.windsurf/rules/**/*.md",
    "**/memory-bank/**/*.md",
    # These hold other people's notes about other people's code.
    "!**/node_modules/**",
    "!**/third_party/**",
    "!**/vendor/**",
)

Purpose = Literal["instructions", "memory", "skill", "doc"]

# The first that fits a path decides.
_PURPOSES: tuple[tuple[Purpose, str], ...] = (
    ("skill", r"/\.[\w-]+/(?:skills|agents|commands?|prompts|chatmodes|workflows)/|/skills/[^/]+/|/skill\.md$"),
    ("memory", r"/(?:(?:agent-|team-)?memory|agent-memory-local|memories(?:_v2)?|memory-bank)/|/memory\.md$"),
    (
        "instructions",
        r"/\.[\w-]+/(?:rules[\w-]*|instructions|steering)/|/(?:claude|agents?|gemini|qwen)(?:\.\w+)?\.md$",
    ),
    ("doc", r"/(?:docs?|documentation)/|/(?:readme|contributing|architecture|development|hacking)[^/]*$"),
)


def purpose_of(path: str) -> Purpose:
    """By its path alone. A subagent or a slash command counts as a skill; a note of no known sort, as instructions."""
    path = "/" + path.replace("\\", "/").lower()
    return next((purpose for purpose, pattern in _PURPOSES if re.search(pattern, path)), "instructions")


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
