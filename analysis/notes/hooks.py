"""The scripts that a host's settings name as hooks, found where they stand in the JSON so that they can be patched."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stilltrue.notes import note_lines

_COMMAND = re.compile(r'"(?:command|bash|powershell)"\s*:\s*"((?:[^"\\\n]|\\.){0,4000}+)"')
_ROOT = r"""(?:\$\{?\w*PROJECT_(?:DIR|ROOT)(?::-[^{}]{0,60})?\}?|\$\(git rev-parse --show-toplevel[^()]{0,40}\))"""
_SCRIPT = re.compile(
    rf"""(?:(?P<root>{_ROOT})(?:\\"|')?/|(?<![^\s"'(;&|])(?<![\w}})]\\"))"""
    r"(?P<path>(?:[\w.@-]++/)*+[\w.-]++)(?![/$*{=])"
)
_PROGRAM = re.compile(r"\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|ps1|php|pl|go)$")
_ELSEWHERE = re.compile(r"\b(?:cd|pushd)\s+(?![\\\"']*" + _ROOT + r"[\\\"']*\s)|\s--(?:directory|prefix|cwd)\b|\s-C\s")
_PROBES = re.compile(r"(?:\[|\btest)\s+(?:!\s+)?-[efxrs]\s")


class Script(NamedTuple):
    """An `optional` one is run only if it is there. `signs` are all of the text that it takes to tell so much."""

    start: int
    end: int
    optional: bool
    signs: tuple[tuple[int, int], ...]


def scripts_in(text: str) -> Iterator[Script]:
    for command in _COMMAND.finditer(text):
        start, end = command.span(1)
        seen, probe = set(), _PROBES.search(text, start, end)
        opening = start + 2 * text.startswith('\\"', start)
        frame = ((command.start(), opening), (end, command.end()), *([probe.span()] if probe else ()))
        for found in _SCRIPT.finditer(text, start, end):
            path = found["path"]
            is_program = bool(_PROGRAM.search(path)) and "/" in path
            is_run = text[start : found.start()] in ("", '\\"') and bool(found["root"] or "/" in path)
            is_placed = found["root"] or not _ELSEWHERE.search(text, start, found.start())
            if (is_program or is_run) and is_placed and path not in seen:
                seen.add(path)
                yield Script(*found.span("path"), optional=bool(probe), signs=(*frame, found.span()))


def names_a_script(settings: str) -> bool:
    return next(scripts_in(settings), None) is not None


def only_scripts(settings: str) -> str:
    """With all else blanked, and each script in its line and column. Local settings are where people keep tokens."""
    shown = list(re.sub(r"[^\r\n]", " ", settings))
    for start, end in (sign for script in scripts_in(settings) for sign in script.signs):
        shown[start:end] = settings[start:end]
    return "\n".join(line.rstrip() for line in note_lines("".join(shown)))
