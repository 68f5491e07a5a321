"""A definition's parameters, type and value: what the query captured, or else the fields of its node."""

import re

from tree_sitter import Node

from analysis.facts import Parameter
from analysis.languages.nodes import Captures, text_of, type_text
from analysis.languages.parameters import read_parameters
from analysis.languages.registry import Language

CALLABLES = frozenset({"function", "method", "constructor"})
VALUES = frozenset({"variable", "constant", "field", "variant", "key"})
_MAX_CONFIG_LIST_BYTES = 200

Parts = tuple[tuple[Parameter, ...] | None, str | None, str | None]


class PartReader:
    def __init__(self, language: Language, content: bytes) -> None:
        self._language = language
        self._content = content
        # The same few parameter lists recur throughout a file.
        self._known: dict[bytes, tuple[Parameter, ...]] = {}

    def read(self, kind: str, node: Node, captures: Captures) -> Parts:
        language = self._language
        field = (captures["parts"][0] if "parts" in captures else node).child_by_field_name
        parameters: tuple[Parameter, ...] | None = None
        parameter_list = declared = value = None
        if kind in CALLABLES:
            parameter_list, declared = field("parameters"), field(language.returns_field)
            parameters = None if "opaque" in captures else ()
        elif kind == "key":
            value = field("value")
        elif kind in VALUES:
            declared, value = field("type") or node.child_by_field_name("type"), field(language.value_field)

        if "parameters" in captures:
            parameter_list = captures["parameters"][0]
        if "type" in captures:
            declared = captures["type"][0]
        if "value" in captures:
            value = captures["value"][0]
        return (
            parameters if parameter_list is None else self._parameters(parameter_list),
            None if declared is None else type_text(self._content, declared),
            None if value is None else self._value(kind, value),
        )

    def _parameters(self, node: Node) -> tuple[Parameter, ...]:
        written = self._content[node.start_byte : node.end_byte]
        if written not in self._known:
            self._known[written] = read_parameters(self._language, self._content, node)
        return self._known[written]

    def _value(self, kind: str, node: Node) -> str | None:
        if self._language.config:
            return _config_value(self._content, node)
        if kind == "macro":
            # The grammar counts a line comment as part of the macro.
            return re.sub(r'("[^"]*")|//.*', r"\1", text_of(self._content, node)).rstrip() or None
        return text_of(self._content, node)


def _config_value(content: bytes, node: Node) -> str | None:
    """Scalars and short lists are values. A mapping is told by its own keys."""
    # YAML puts an anchor or a tag before the value.
    inner = node.named_children[-1] if node.type in ("block_node", "flow_node") and node.named_child_count else node
    if inner.type in ("object", "inline_table", "block_mapping", "flow_mapping"):
        return None
    is_list = inner.type in ("array", "block_sequence", "flow_sequence")
    if is_list and inner.end_byte - inner.start_byte > _MAX_CONFIG_LIST_BYTES:
        return None
    return text_of(content, inner).rstrip()
