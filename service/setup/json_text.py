"""Add to a JSON file, or take from it, and leave every other character as its owner wrote it, comments included."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)\*/"
_TOKEN = re.compile(rf'{_COMMENT}|{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"/]+')

Key = str | int


@dataclass
class _Node:
    """A value from `start` to `end`. `lead` is where its key starts, and `comma` where the one after it stands."""

    lead: int
    start: int
    end: int
    children: dict[Key, "_Node"] = field(default_factory=dict)
    comma: int | None = None


class JsonText:
    """Raises ValueError for a text that is no JSON object, or lacks the table or the list that is needed."""

    def __init__(self, text: str) -> None:
        self.text = text if text.strip() else "{}\n"
        if not isinstance(self.get([]), dict):
            raise ValueError("it does not hold a JSON object")

    def get(self, path: Sequence[str]) -> Any:
        blanked = re.sub(f"({_STRING})|{_COMMENT}", lambda found: found[1] or re.sub(r"\S", " ", found[0]), self.text)
        value = json.loads(blanked)
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def add(self, path: Sequence[str], value: Any, *, to_list: bool = False) -> None:
        """As a new key, or at the end of the list at `path`. The tables above it are made as needed."""
        node, value = self._root(), [value] if to_list else value
        for depth, key in enumerate(path):
            if self.text[node.start] != "{":
                raise ValueError(f"{'.'.join(path[:depth])} is not an object")
            if key not in node.children:
                for outer in reversed(path[depth + 1 :]):
                    value = {outer: value}
                return self._append(node, depth, f"{json.dumps(key)}: ", value)
            node = node.children[key]
        if not to_list or self.text[node.start] != "[":
            raise ValueError(f"{'.'.join(path)} is not what it should be")
        return self._append(node, len(path), "", value[0])

    def remove(self, path: Sequence[Key]) -> None:
        """With the tables and lists above it that hold nothing else."""
        nodes = [self._root()]
        for key in path:
            nodes.append(nodes[-1].children[key])
        while len(nodes) > 2 and not self._holds_more(nodes[-2], nodes[-1]):
            nodes.pop()
        parent, node = nodes[-2:]
        if not self._holds_more(parent, node):
            self._splice(parent.start + 1, parent.end - 1, "")
            return
        start = len(self.text[: node.lead].rstrip())
        shares_line = self.text[node.end if node.comma is None else node.comma + 1] not in "\r\n"
        start = node.lead if shares_line and "\n" in self.text[start : node.lead] else start  # after a comment, maybe
        earlier = [each.comma for each in parent.children.values() if each.comma and each.comma < node.lead]
        if node.comma is not None:
            self._splice(node.comma, node.comma + 1, "")
        self._splice(start, node.end, "")
        if node.comma is None and earlier:
            self._splice(max(earlier), max(earlier) + 1, "")

    def _holds_more(self, parent: _Node, node: _Node) -> bool:
        return bool((self.text[parent.start + 1 : node.lead] + self.text[node.end : parent.end - 1]).strip())

    def _append(self, node: _Node, depth: int, key: str, value: Any) -> None:
        """Last, because Codex knows the hooks that its user has trusted by their places."""
        indent = found[1] if (found := re.search(r'\n([ \t]+)"', self.text)) else "  "
        newline = "\r\n" if "\r\n" in self.text else "\n"
        at = len(self.text[: node.end - 1].rstrip())
        gap = self.text[at : node.end - 1]
        if node.children and "\n" not in self.text[node.start : node.end]:
            added = f" {key}{json.dumps(value, ensure_ascii=False)}"
        else:
            added = f"\n{key}{json.dumps(value, indent=indent, ensure_ascii=False)}"
            added = added.replace("\n", newline + indent * (depth + 1))
            gap = gap if "\n" in gap else newline + indent * depth
        self._splice(at, node.end - 1, added + gap)
        if node.children:
            last = max(each.end for each in node.children.values())
            self._splice(last, last, ",")

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _root(self) -> _Node:
        tokens = (each for each in _TOKEN.finditer(self.text) if not each[0].startswith("/"))
        first = next(tokens)
        return _read(first, first, tokens)


def _read(lead: re.Match[str], first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(lead.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        return node
    child = node
    for token in tokens:
        if token[0] in ("}", "]"):
            node.end = token.end()
            break
        if token[0] == ",":
            child.comma = token.start()
        elif first[0] == "[":
            child = node.children[len(node.children)] = _read(token, token, tokens)
        else:
            next(tokens)  # the colon
            child = node.children[json.loads(token[0])] = _read(token, next(tokens), tokens)
    return node
