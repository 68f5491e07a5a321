"""Nests a query's matches by position and turns them into definitions. The loop runs once for each, so it is terse."""

import re
from typing import Any, get_args

from msgspec.structs import force_setattr
from tree_sitter import Node

from analysis.facts import Definition, DefinitionKind, Parameter
from analysis.languages.declarators import unwrap_declarator
from analysis.languages.nodes import MAX_TEXT, segments, text_of, type_text, without_arguments
from analysis.languages.parameters import read_parameters
from analysis.languages.registry import Language

Captures = dict[str, list[Node]]
# Start byte, negated end byte, pattern and arrival, so that outer nodes and earlier patterns sort first.
Match = tuple[int, int, int, int, str, Node, Captures]
# End byte, kind, the container of what is inside, whether that is local, start byte, and the definition if any.
_Scope = tuple[int, str, tuple[str, ...], bool, int, Definition | None]

# A pattern's role is the first of these that it captures. `@type` marks a declared type, so an alias is `@alias`.
_KINDS = [kind for kind in get_args(DefinitionKind) if kind != "type"]
ROLES = (*_KINDS, "alias", "member", "entry", "scope", "exports", "base")

_TYPES = frozenset({"class", "interface", "enum", "extension"})
_CALLABLES = frozenset({"function", "method", "constructor"})
_VALUES = frozenset({"variable", "constant", "field", "variant", "key"})
_KEY_HOLDERS = _VALUES | {"exports"}
_NAME_MARKS = "\"'`:@"
_MAX_CONFIG_LIST_BYTES = 200


def build_outline(language: Language, content: bytes, matches: list[Match]) -> tuple[Definition, ...]:
    definitions: list[Definition] = []
    scope: _Scope = (len(content) + 1, "exports" if language.config else "module", (), False, -1, None)
    outer: list[_Scope] = []
    named: set[int] = set()
    members: set[tuple[tuple[str, ...], str]] = set()
    known_parameters: dict[bytes, tuple[Parameter, ...]] = {}
    kind: Any
    for start, end, _, _, kind, node, captures in matches:
        end = -end
        # One node may define several names, as in `int a, b`, and they do not enclose each other.
        while scope[0] <= start or (scope[4] == start and scope[0] == end and "name" in captures):
            if scope[0] > start and captures["name"][0].start_byte in named:
                break
            scope = outer.pop()
        _, within, container, local, _, _ = scope

        if kind in ("key", "entry"):
            if local or within not in _KEY_HOLDERS:
                continue
        elif kind in ("scope", "exports"):
            if not local:
                outer.append(scope)
                scope = (end, kind, container, kind == "scope", -1, None)
            continue
        elif kind == "base":
            _add_base(scope[5], without_arguments(text_of(content, node)))
            continue

        name_node = captures["name"][0]
        parts = captures["parts"][0] if "parts" in captures else node
        parameter_list = value = None
        qualified = "qualified" in captures
        if "declarator" in captures:
            if local and within not in _TYPES:
                if kind != "function":
                    continue
                # Functions do not nest in C: an `#if` has unbalanced the braces before this one.
                _, within, container, local, _, _ = next(each for each in reversed(outer) if not each[3])
            name_node, parameter_list, value = unwrap_declarator(name_node)
            qualified = True
            if kind in _VALUES and parameter_list is not None:
                kind = "function"
                captures.pop("value", None)
            if kind == "function" and _is_macro_call(content, node, name_node):
                outer.append(scope)
                scope = (end, "scope", container, True, -1, None)
                continue
        name_start, name_end = name_node.byte_range
        if name_start in named:
            continue
        if name_end - name_start > MAX_TEXT:
            outer.append(scope)
            scope = (end, "scope", container, True, -1, None)
            continue
        name = content[name_start:name_end].decode("utf-8", "replace")
        if within in _VALUES and kind in ("variable", "constant"):
            # The second name in `a = b = 1`.
            container = container[:-1]
        if kind == "variable":
            if name.isupper() and len(name) > 1:
                kind = "variant" if within == "enum" else "constant"
            elif local and within not in _TYPES:
                continue
            elif within in _TYPES:
                kind = "variant" if within == "enum" else "field"
        named.add(name_start)

        if kind == "member":
            home = next((each for each in reversed((*outer, scope)) if each[1] in _TYPES), None)
            if home is None:
                continue
            kind, container, local = "field", home[2], home[3]
            if (container, name) in members and "assigned" in captures:
                continue
            members.add((container, name))
        elif kind in _TYPES and (within == "type" or within in _VALUES):
            # As in `typedef struct tag {...} name;`, where the tag is no member of the name.
            container = container[:-1]
        elif kind == "macro":
            container, local = (), False

        if "owner" in captures:
            container = (*container, *segments(text_of(content, captures["owner"][0]))[-1:])
        if not name.isidentifier():
            if qualified:
                *qualifiers, name = segments(text_of(content, name_node)) or [""]
                container = (*container, *qualifiers)
                if qualifiers and kind == "function":
                    kind = "method"
            elif name and (name[0] in _NAME_MARKS or name[-1] == ":"):
                name = name.strip(_NAME_MARKS) if name[0] not in "\"'" else name[1:-1]
        if not name or name == "_":
            continue

        if kind == "entry" or (kind == "function" and within in _TYPES):
            kind = "method"
        elif kind == "alias":
            kind = "type"
        if kind == "method" and (name == language.constructor or (language.has_macros and container[-1:] == (name,))):
            kind = "constructor"

        parameters = None
        is_callable = kind in _CALLABLES
        if "parameters" in captures:
            parameter_list = captures["parameters"][0]
        elif is_callable and parameter_list is None:
            parameter_list = parts.child_by_field_name("parameters")
        if parameter_list is not None:
            # Swift has no node for the list, so its parameters hang from the definition.
            key = content[parameter_list.start_byte : parameter_list.end_byte]
            parameters = known_parameters.get(key)
            if parameters is None:
                parameters = known_parameters[key] = read_parameters(language, content, parameter_list)
        elif is_callable and "opaque" not in captures:
            parameters = ()

        declared = None
        if "type" in captures:
            declared = captures["type"][0]
        elif is_callable:
            declared = parts.child_by_field_name(language.returns_field)
        elif kind in _VALUES and not language.config:
            declared = parts.child_by_field_name("type") or node.child_by_field_name("type")
        if "value" in captures:
            value = captures["value"][0]
        elif value is None and kind in _VALUES:
            value = parts.child_by_field_name("value" if kind == "key" else language.value_field)

        if value is None:
            written = None
        elif language.config:
            written = _config_value(content, value)
        else:
            written = _macro_value(content, value) if kind == "macro" else text_of(content, value)

        first_line = node.start_point[0] + 1
        last_row, last_column = node.end_point
        definition = Definition(
            name,
            kind,
            container,
            start,
            end,
            first_line,
            last_row + 1 if last_column or last_row < first_line else last_row,
            first_line if name_start == start else name_node.start_point[0] + 1,
            parameters,
            type_text(content, declared) if declared else None,
            written,
            (),
            local,
        )
        definitions.append(definition)
        outer.append(scope)
        scope = (
            len(content) if "rest" in captures else end,
            "class" if "mixin" in captures else kind,
            (*container, name),
            local or is_callable or "opaque" in captures,
            start,
            definition,
        )
    return tuple(definitions)


def _is_macro_call(content: bytes, node: Node, name: Node) -> bool:
    """`TEST(Suite, Case) {...}` parses as a function with no return type."""
    return node.child_by_field_name("type") is None and content[name.start_byte : name.end_byte].isupper()


def _add_base(definition: Definition | None, base: str) -> None:
    if definition is not None and definition.kind not in _CALLABLES and base and base not in definition.bases:
        force_setattr(definition, "bases", (*definition.bases, base))


def _macro_value(content: bytes, node: Node) -> str | None:
    """The grammar counts a line comment as part of the macro."""
    return re.sub(r'("[^"]*")|//.*', r"\1", text_of(content, node)).rstrip() or None


def _config_value(content: bytes, node: Node) -> str | None:
    """Scalars and short lists are values. A mapping is told by its own keys."""
    inner = node.named_child(node.named_child_count - 1) if node.type in ("block_node", "flow_node") else node
    if inner.type in ("object", "inline_table", "block_mapping", "flow_mapping"):
        return None
    is_list = inner.type in ("array", "block_sequence", "flow_sequence")
    if is_list and inner.end_byte - inner.start_byte > _MAX_CONFIG_LIST_BYTES:
        return None
    return text_of(content, inner).rstrip()
