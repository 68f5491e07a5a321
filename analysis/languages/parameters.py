"""Reads a parameter list. Most grammars name a parameter's parts with fields; the others have a function here."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from analysis.facts import Parameter
from analysis.languages.declarators import unwrap_declarator
from analysis.languages.nodes import between, text_of, type_text
from analysis.languages.registry import Language

_RECEIVERS = frozenset({"self", "cls", "this"})
_NOT_PARAMETERS = frozenset(
    {"keyword_separator", "positional_separator", "self_parameter", "receiver_parameter", "attribute_item"}
    | {"attribute_list", "block_parameter", "ERROR"}
)


def read_parameters(language: Language, content: bytes, node: Node) -> tuple[Parameter, ...]:
    parameters = tuple(_STYLES[language.parameter_style](content, node))
    return parameters[1:] if parameters and parameters[0].name in _RECEIVERS else parameters


def _optional(content: bytes, node: Node | None) -> str | None:
    return None if node is None else text_of(content, node)


def _by_fields(content: bytes, parameters: Node) -> Iterator[Parameter]:
    if parameters.type == "identifier":
        yield Parameter(text_of(content, parameters))
    children = parameters.children
    for index, node in enumerate(children):
        kind = node.type
        if kind == "params" and index + 2 < len(children):
            # C# gives its last, variadic parameter no node of its own.
            yield Parameter(text_of(content, children[index + 2]), text_of(content, children[index + 1]), None, True)
            return
        if kind == "identifier":
            yield Parameter(text_of(content, node))
        elif node.is_named and not node.is_extra and kind not in _NOT_PARAMETERS:
            yield _parameter(content, node, kind)


def _parameter(content: bytes, node: Node, kind: str) -> Parameter:
    field = node.child_by_field_name
    name = field("name") or field("pattern") or field("left")
    declared = field("type")
    default = field("value") or field("default_value") or field("right")
    if kind == "spread_parameter":
        declared, name = node.named_children[-2:] if node.named_child_count > 1 else (None, None)
    elif kind == "typed_parameter":
        name = node.named_child(0)
    elif kind == "parameter" and node.child_count > 3 and node.child(node.child_count - 2).type == "=":
        default = node.child(node.child_count - 1)
    written = text_of(content, name or node)
    bare = written.lstrip("*.$&")
    variadic = written[:1] in ("*", ".") or kind.startswith(("spread", "variadic", "splat", "hash_splat"))
    variadic |= declared is not None and declared.type == "repeated_parameter_type"
    is_optional = kind == "optional_parameter"
    return Parameter(bare, type_text(content, declared), _optional(content, default), variadic, None, is_optional)


def _c(content: bytes, parameters: Node) -> Iterator[Parameter]:
    for node in parameters.children:
        if node.type in ("...", "variadic_parameter"):
            yield Parameter("", variadic=True)
        elif node.type == "identifier":
            yield Parameter(text_of(content, node))
        elif node.type.endswith("parameter_declaration"):
            declarator = node.child_by_field_name("declarator")
            default = _optional(content, node.child_by_field_name("default_value"))
            name = unwrap_declarator(declarator)[0] if declarator else None
            end = (declarator or node.child_by_field_name("type") or node).end_byte
            if name and name.type == "identifier":
                declared = between(content, node.start_byte, name.start_byte) + between(content, name.end_byte, end)
                yield Parameter(text_of(content, name), declared.strip(), default, node.type.startswith("variadic"))
            elif (declared := between(content, node.start_byte, end)) != "void":
                yield Parameter("", declared, default)


def _go(content: bytes, parameters: Node) -> Iterator[Parameter]:
    for node in parameters.named_children:
        if declared := node.child_by_field_name("type"):
            type_name, variadic = text_of(content, declared), node.type != "parameter_declaration"
            for name in node.children_by_field_name("name") or (None,):
                yield Parameter(text_of(content, name) if name else "", type_name, None, variadic)


def _default_after(content: bytes, siblings: list[Node], index: int) -> str | None:
    has_default = index + 2 < len(siblings) and siblings[index + 1].type == "="
    return text_of(content, siblings[index + 2]) if has_default else None


def _around_colon(content: bytes, node: Node) -> tuple[list[str], str | None, str | None]:
    """The names before a parameter's colon, the type after it, and a default inside the same node."""
    children = node.children
    kinds = [child.type for child in children]
    colon = kinds.index(":") if ":" in kinds else len(kinds)
    stop = next((index for index in range(colon, len(kinds)) if kinds[index] in ("=", "...")), len(kinds))
    names = [text_of(content, child).strip("`") for child in children[:colon] if child.type == "simple_identifier"]
    declared = None
    if colon + 1 < stop:
        declared = between(content, children[colon + 1].start_byte, children[stop - 1].end_byte)
    return names or [""], declared, _default_after(content, children, stop - 1)


def _kotlin(content: bytes, parameters: Node) -> Iterator[Parameter]:
    siblings = parameters.children
    for index, node in enumerate(siblings):
        if node.type in ("parameter", "class_parameter"):
            names, declared, default = _around_colon(content, node)
            before = siblings[index - 1] if node.type == "parameter" else node.child(0)
            variadic = before.type.endswith("modifiers") and "vararg" in text_of(content, before).split()
            yield Parameter(names[-1], declared, default or _default_after(content, siblings, index), variadic)


def _swift(content: bytes, definition: Node) -> Iterator[Parameter]:
    siblings = definition.children
    for index, node in enumerate(siblings):
        if node.type == "parameter":
            names, declared, _ = _around_colon(content, node)
            variadic = content.endswith(b"...", 0, node.end_byte)
            label = names[0] if len(names) > 1 else None
            yield Parameter(names[-1], declared, _default_after(content, siblings, index), variadic, label)


def _dart(content: bytes, parameters: Node) -> Iterator[Parameter]:
    siblings = parameters.children
    for index, node in enumerate(siblings):
        if node.type == "optional_formal_parameters":
            yield from _dart(content, node)
        elif node.type == "formal_parameter":
            # `this.size` and `super.key` take the type of their field.
            own = node.child_by_field_name("name")
            name = text_of(content, own or node).rpartition(".")[2].rpartition(" ")[2]
            declared = between(content, node.start_byte, own.start_byte).removeprefix("required").strip() if own else ""
            yield Parameter(name, declared or None, _default_after(content, siblings, index))


def _elixir(content: bytes, arguments: Node) -> Iterator[Parameter]:
    """A parameter that is only a pattern has no name."""
    for node in arguments.named_children:
        if not node.is_extra:
            sides = node.named_children if node.type == "binary_operator" else [node]
            has_default = _optional(content, node.child_by_field_name("operator")) == "\\\\"
            default = text_of(content, sides.pop()) if has_default else None
            names = [text_of(content, side).lstrip("_") for side in sides if side.type == "identifier"]
            yield Parameter(names[-1] if names else "", None, default)


def _zig(content: bytes, parameters: Node) -> Iterator[Parameter]:
    for node in parameters.named_children:
        if node.type == "ParamDecl":
            name = _optional(content, node.child_by_field_name("parameter")) or ""
            declared = text_of(content, node.children[-1])
            yield Parameter("", variadic=True) if declared == "..." else Parameter(name, declared)


_STYLES: dict[str, Callable[[bytes, Node], Iterator[Parameter]]] = {
    "fields": _by_fields,
    "c": _c,
    "go": _go,
    "kotlin": _kotlin,
    "swift": _swift,
    "dart": _dart,
    "elixir": _elixir,
    "zig": _zig,
}
