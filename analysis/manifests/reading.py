"""One manifest being read: its text, where things stand in it, and what has been found so far."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from sys import intern
from typing import Any

from analysis.manifests.model import Choice, Dependency, Manifest, Offer, Package, Runner, Script
from stilltrue.formats import dig, parse_toml, parse_yaml

# The errors of the JSON, TOML and XML parsers, of Python's own, and of input that is nested too deeply.
UNREADABLE = (ValueError, SyntaxError, RecursionError, MemoryError)

_MAX_INDIRECTION = 8
_MAX_VERSION_LENGTH = 300
_TOOL_NAMES = {"nodejs": "node", "golang": "go", "dotnet-core": "dotnet", "python3": "python"}
# An unclosed string runs to the end of its line, or searching would start again at every escaped quote.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENTS = {"//": r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", "#": r"#[^\n]*"}


class Reading:
    def __init__(self, path: str, content: bytes) -> None:
        self.name = path.rpartition("/")[2]
        self.text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        self.variables: list[str] = []
        self.open_ended = False
        self._dependencies: list[Dependency] = []
        self._scripts: list[Script] = []
        self._choices: list[Choice] = []
        self._package: Package | None = None

    def dependency(self, ecosystem: str, name: str, version: object, line: int, *aliases: str) -> None:
        written = _encodable(str(version).strip()) if isinstance(version, str | int | float) else ""
        others = tuple(dict.fromkeys(_encodable(alias) for alias in aliases if alias and alias != name))
        if name:
            self._dependencies.append(Dependency(_encodable(name), written or None, line, ecosystem, others))

    def tool(self, name: str, version: object, line: int) -> None:
        self.dependency("tool", _TOOL_NAMES.get(name.lower(), name.lower()), version, line)

    def script(self, runner: Runner, name: str, line: int) -> None:
        self._scripts.append(Script(runner, _encodable(name), line))

    def choice(self, sort: Offer, name: object, line: int) -> None:
        if isinstance(name, str):
            self._choices.append(Choice(sort, _encodable(name), line))

    def own(self, name: object, version: object, line: int) -> None:
        """The first that a file gives is its own."""
        name, version = (_encodable(each) if each and isinstance(each, str) else None for each in (name, version))
        if (name or version) and self._package is None:
            self._package = Package(name, version, line)

    def own_from(self, data: Any, *keys: str) -> None:
        version = dig(data, *keys, "version")
        self.own(dig(data, *keys, "name"), version, self.line_of(*keys, "version" if version else "name"))

    def manifest(self) -> Manifest:
        return Manifest(
            tuple(sorted(dict.fromkeys(self._dependencies), key=lambda each: each.line)),
            tuple(sorted(dict.fromkeys(self._scripts), key=lambda each: each.line)),
            tuple(dict.fromkeys(self.variables)),
            self.open_ended,
            tuple(sorted(dict.fromkeys(self._choices), key=lambda each: each.line)),
            self._package,
        )

    def json(self) -> Any:
        import json

        return json.loads(self.text)

    def toml(self) -> Any:
        return parse_toml(self.text)

    def yaml(self) -> Any:
        return parse_yaml(self.text)

    def drop_comments(self, marker: str) -> None:
        """Lines keep their numbers."""
        pattern = f"({_STRING})|{_COMMENTS[marker]}"
        self.text = re.sub(pattern, lambda match: match[1] or "\n" * match[0].count("\n"), self.text)
        self.__dict__.pop("_line_starts", None)

    def find(self, pattern: str) -> Iterator[tuple[re.Match[str], int]]:
        """Each match with its line. `^` and `$` match at every line."""
        for match in re.finditer(pattern, self.text, re.MULTILINE):
            yield match, self.line_at(match.start())

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    @cached_property
    def _keys(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for match in re.finditer(rf"({_STRING})|#[^\n]*|(?<![\w@/-])([\w@/-]++)(?=[ \t]*[=:.\]])", self.text):
            if word := match[2] or (match[1] and match[1][1:-1]):
                positions.setdefault(word, []).append(match.start())
        return positions

    def line_of(self, *keys: str) -> int:
        """The line of the last of these keys or strings, each found after the one before.

        The JSON and TOML parsers keep no positions.
        """
        position = -1
        for key in keys:
            positions = self._keys.get(key, [])
            index = bisect_right(positions, position)
            position = positions[index] if index < len(positions) else position
        return max(self.line_at(position), 1)


def _encodable(text: str) -> str:
    """An escape in JSON or Python can spell half of a surrogate pair, which no artifact could hold.

    The versions of a manifest say mostly the same, so they share their strings.
    """
    return intern(text.encode(errors="replace").decode())


def table(data: Any, *keys: str) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def listed(data: Any, *keys: str) -> list[Any]:
    found = dig(data, *keys)
    return found if isinstance(found, list) else []


def version_in(entry: Any) -> Any:
    """An entry is a version, a table that holds one, or a list of either."""
    first = entry[0] if isinstance(entry, list) and entry else entry
    return first.get("version") if isinstance(first, dict) else first


def resolve(text: str, reference: str, values: dict[str, str]) -> str | None:
    """Fills in the variables that the `reference` pattern finds. None if one is not set in this file."""
    for _ in range(_MAX_INDIRECTION):
        names = ["".join(match.groups("")) for match in re.finditer(reference, text)]
        if not names:
            return text
        if any(name not in values for name in names):
            break
        if max(len(text), *(len(values[name]) for name in names)) > _MAX_VERSION_LENGTH:
            break
        text = re.sub(reference, lambda match: values["".join(match.groups(""))], text)
    return None
