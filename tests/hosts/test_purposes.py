"""What a note is for, judged by where it lies."""

import pytest

from stilltrue.notes import purpose_of


@pytest.mark.parametrize(
    ("path", "purpose"),
    [
        ("CLAUDE.md", "instructions"),
        ("docs/AGENTS.md", "instructions"),
        (".cursor/rules/docs/style.mdc", "instructions"),
        ("scratch.md", "instructions"),
        (".claude/skills/release/references/steps.md", "skill"),
        (".agents/skills/release/AGENTS.md", "skill"),
        ("web/.claude/agents/reviewer.md", "skill"),
        (".claude/commands/ship.md", "skill"),
        (".claude/agent-memory/reviewer/MEMORY.md", "memory"),
        ("~/.claude/projects/-srv-shop/memory/cart.md", "memory"),
        ("memory-bank/progress.md", "memory"),
        ("README.md", "doc"),
        ("docs/guide/install.md", "doc"),
    ],
)
def test_a_notes_place_says_what_it_is_for(path, purpose):
    assert purpose_of(path) == purpose
