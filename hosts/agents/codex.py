"""Codex: two global stores, whose blocks each declare the folder that they are about."""

import json
import re
from collections.abc import Iterator, Sequence

from hosts.contract import Host, Layout, Store
from hosts.files import read_file
from hosts.instructions import instruction_stores
from hosts.limits import LoadLimit
from hosts.machine import Machine
from stilltrue.documents import DocumentEntry, DocumentRole
from stilltrue.errors import StilltrueError
from stilltrue.formats import dig

_ROLES: dict[str, DocumentRole | None] = {
    "MEMORY.md": "consolidated",
    "memory_summary.md": "index",
    "raw_memories.md": "generated",
    "phase2_workspace_diff.md": None,
}
_LIMITS = {"memory_summary.md": LoadLimit(utf8_bytes=10_000)}  # 2,500 tokens, which it takes for four bytes each
_IMPORTS = "extensions/external_agent_import/resources/"
# The line that opens a block, and the level of heading at or above which one ends (0: only at the next block).
_BLOCKS = {
    "MEMORY.md": (re.compile(r"#\s+Task Group\b"), 0),
    "raw_memories.md": (re.compile(r"##\s+Thread\b"), 0),
    "memory_summary.md": (re.compile(r"#{3,4}\s+[`*]*(?:cwd[=:]\s*)?(?:~?/|[A-Za-z]:\\)"), 3),
}
_DECLARATION = re.compile(r"[-*\s]{0,4}(?:applies_to|cwd)\**:(.*)")
_PATH_START = re.compile(r"""(?<![^\s=`'"“(,|*])(?:~?/(?=\S)|[A-Za-z]:\\|\\\\)""")
_PATH_END = re.compile(r"""[;`"”|*]|\s\(|,\s|\s(?:and|or|plus|with|[-–—])\s""")


def _role(path: str) -> DocumentRole | None:
    if path.startswith("extensions/") and path.count("/") == 2 and path.endswith("/instructions.md"):
        return None
    return _ROLES.get(path, "generated" if path.startswith("rollout_summaries/") else "topic")


def _stores(machine: Machine) -> Iterator[Store]:
    home, origin = machine.home("codex", ".codex", "CODEX_HOME")
    for name in ("memories", "memories_v2"):
        yield Store(home / name, "user", Layout(_role, lambda path: path != "sessions", _LIMITS), origin, library=name)
    yield from instruction_stores(home, origin, ["AGENTS.override.md", "AGENTS.md"])


def _entries(store: Store, path: str, lines: Sequence[str]) -> Iterator[DocumentEntry]:
    if path in _BLOCKS:
        yield from _blocks(lines, *_BLOCKS[path])
    elif about := _imported_from(store, path) if path.startswith(_IMPORTS) else _declared(lines[:20]):
        yield {"line": 1, "endLine": len(lines), "about": about}


def _blocks(lines: Sequence[str], opening: re.Pattern[str], level: int) -> Iterator[DocumentEntry]:
    closing = tuple("#" * depth + " " for depth in range(1, level + 1))
    edges = [number for number, line in enumerate(lines) if opening.match(line) or line.startswith(closing)]
    for start, end in zip(edges, [*edges[1:], len(lines)], strict=False):
        if opening.match(lines[start]):
            about = _declared(lines[start:end]) or _paths(lines[start])
            yield {"line": start + 1, "endLine": end, "about": about}


def _declared(lines: Sequence[str]) -> list[str]:
    declaration = next((match[1] for line in lines if (match := _DECLARATION.match(line))), "")
    return _paths(declaration.partition("reuse_rule")[0])


def _paths(text: str) -> list[str]:
    """A model wrote the text: it may hold several paths, a remark after one, or none."""
    text = text[:4096].replace("\xa0", " ")
    starts = [match.start() for match in _PATH_START.finditer(text)]
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False))
    return [_PATH_END.split(part, maxsplit=1)[0].rstrip(" \t,.:'") for part in parts]


def _imported_from(store: Store, path: str) -> list[str]:
    folder = store.root / _IMPORTS / path.removeprefix(_IMPORTS).partition("/")[0]
    try:
        cwd = dig(json.loads(read_file(store.root, folder / "scope.json")[0]), "cwd")
    except (StilltrueError, ValueError, RecursionError):
        return []
    return [cwd] if isinstance(cwd, str) and cwd.isprintable() else []


HOST = Host("codex", "Codex", _stores, _entries)
