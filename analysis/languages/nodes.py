"""The text of syntax nodes."""

import re

from tree_sitter import Node

Captures = dict[str, list[Node]]

MAX_TEXT = 400
_MAX_TEXT_BYTES = 4 * MAX_TEXT
_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*\)")
_SEGMENT = re.compile(r""""([^"]*)"|'([^']*)'|(operator\b.*|[^\s.:\\*&`]+)""")


def between(content: bytes, start: int, end: int) -> str:
    """Text that was cut short ends in an ellipsis. Line endings are always LF."""
    if end - start > _MAX_TEXT_BYTES:
        end = start + _MAX_TEXT_BYTES
    text = content[start:end].decode("utf-8", "replace").replace("\r\n", "\n")
    return text if len(text) < MAX_TEXT else text[:MAX_TEXT] + "…"


def text_of(content: bytes, node: Node) -> str:
    return between(content, node.start_byte, node.end_byte)


def type_text(content: bytes, node: Node | None) -> str | None:
    """Some grammars count the colon as part of an annotation."""
    return None if node is None else between(content, node.start_byte, node.end_byte).removeprefix(":").lstrip()


def without_arguments(text: str) -> str:
    """`Map<K, List<V>>`, `Generic[T]` and `Base(1)` become `Map`, `Generic` and `Base`."""
    count = 1
    while count:
        text, count = _ARGUMENTS.subn("", text)
    return text


def segments(path: str) -> list[str]:
    """The names in `a::B<T>::c`, `A\\B`, `*Server` or `tool."a.b"`."""
    if path.isidentifier():
        return [path]
    if '"' not in path:
        qualifier, keyword, operator = path.partition("::operator")
        path = path if path.startswith("operator") else without_arguments(qualifier) + keyword + operator
    return ["".join(groups) for groups in _SEGMENT.findall(path)]
